import numpy as np
import pytest

from models.learner import Learner, LearnerSettings, Memory
from models.qfile import QFunction, export, weights_of
from models.qnetwork import activations, gradients, initial_weights, q_values


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    weights = [array.astype(float) for array in initial_weights([3, 5, 4, 2], rng)]
    weights = [array + rng.normal(0, 0.1, array.shape) for array in weights]
    states, slope = rng.normal(size=(6, 3)), rng.normal(size=(6, 2))
    before = (q_values(weights, states) * slope).sum()
    for array, wanted in zip(
        weights, gradients(weights, activations(weights, states), slope), strict=True
    ):
        for index in np.ndindex(array.shape):
            array[index] += 1e-7
            change = (q_values(weights, states) * slope).sum() - before
            array[index] -= 1e-7
            assert change / 1e-7 == pytest.approx(wanted[index], abs=1e-4)


@pytest.mark.parametrize(
    "settings", [LearnerSettings(3e-3), LearnerSettings(1e-3, "rmsprop", 1, False)]
)
def test_it_finds_the_values_of_a_delayed_reward(settings):
    rng, (start, goal) = np.random.default_rng(0), np.eye(2, dtype=np.float32)
    memory = Memory(4, 2)
    memory.add(start, 0, 9, start, 0)  # pushed out by the four that follow
    memory.add(start, 0, 0.3, start, 0)
    memory.add(start, 1, 0, goal, 0.8)
    memory.add(goal, 0, 1, goal, 0)
    memory.add(goal, 1, -1, goal, 0)
    learner = Learner(initial_weights([2, 16, 2], rng), settings)
    for _ in range(1500):
        learner.learn(memory.sample(16, rng))
    assert np.allclose(q_values(learner.weights, np.eye(2)), [[0.3, 0.8], [1, -1]], atol=0.05)


def test_the_onnx_file_computes_the_same_and_gives_the_weights_back():
    rng = np.random.default_rng(0)
    weights, state = initial_weights([4, 8, 8, 3], rng), rng.normal(size=4).astype(np.float32)
    model = export(weights, "test.1")
    assert np.allclose(QFunction(model, "test.1")(state), q_values(weights, state), atol=1e-5)
    assert all(map(np.array_equal, weights_of(model), weights))
