"""Q-learning with replay, as the agents and their controller both learn."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from common.boxes import Floats
from models.learner import Learner, Memory
from models.qnetwork import Weights, q_values

BATCH = 128

Step = tuple[Floats, int, float, Floats, float]  # state, action, reward, next state, discount


class Explorer:
    """An epsilon-greedy Q-function, which remembers the action that it favoured last."""

    def __init__(self, learner: Learner, rng: np.random.Generator) -> None:
        self.epsilon = 1.0
        self.action = 0
        self._learner, self._rng = learner, rng

    def __call__(self, state: Floats) -> Floats:
        if self._rng.random() < self.epsilon:
            values: Floats = self._rng.random(len(self._learner.weights[-1]))
        else:
            values = q_values(self._learner.weights, state)
        self.action = int(values.argmax())
        return values


def replay_learning(
    learner: Learner,
    explorer: Explorer,
    steps: Iterator[Step],
    count: int,
    rng: np.random.Generator,
    report: Callable[[float], None],
    jitter: Floats | float = 0,
) -> Weights:
    """Learn from `count` steps, then settle on them all at a falling rate.

    States are blurred by `jitter`, so that the network cannot learn a few scenes by heart.
    """
    memory = Memory(count, len(learner.weights[0]))

    def learn_from(rows: int) -> None:
        batch = memory.sample(rows, rng)
        noise = (jitter * rng.standard_normal(batch.states.shape)).astype(np.float32)
        learner.learn(batch._replace(states=batch.states + noise))

    for done, step in enumerate(islice(steps, count)):
        memory.add(*step)
        learn_from(BATCH)
        explorer.epsilon = max(1 - 2 * done / count, 0.3)
        if done % 100 == 0:
            report(done / count)
    for left in np.linspace(1, 0, count // 2):
        learner.learning_rate = left * learner.settings.learning_rate
        learn_from(2 * BATCH)
    report(1)
    return learner.weights
