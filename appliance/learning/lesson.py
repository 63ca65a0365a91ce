"""One round's learning on one camera: the same whether it is federated, alone or simulated."""

from collections.abc import Callable, Iterable

import numpy as np

from appliance.learning.exploration import REACH
from appliance.policies.experience import Experience, Stretch
from appliance.policies.learned import PRICES, SIGNS
from models.learner import Learner, LearnerSettings, Transitions
from models.qnetwork import Weights, q_values

STEPS = 200
BATCH = 32  # of experience, and as many rehearsed
LEARNING_RATE = 1e-4


def take_lesson(
    start: Weights,
    stretches: Iterable[Stretch],
    rng: np.random.Generator,
    rest: Callable[[], None] = lambda: None,
) -> Weights:
    """The weights that `start` leads to. `rest` is called after each step."""
    if not (stretches := list(stretches)):
        return start
    experience = Experience.of(stretches)
    if not len(experience.answered) or not len(experience.tracked):
        return start
    # A camera has met only the gaps that suit its own price, so it can speak only for prices near.
    usual = np.median(experience.signs[experience.answered, SIGNS.index("price")])
    least, most = np.clip([usual / REACH, usual * REACH], *PRICES)
    learner = Learner(start, LearnerSettings(LEARNING_RATE))
    for _ in range(STEPS):
        lived = experience.draw(BATCH, rng, (least, most))
        rehearsed = _rehearsal(start, experience.draw(BATCH, rng), rng)
        learner.learn(Transitions._make(map(np.concatenate, zip(lived, rehearsed, strict=True))))
        rest()
    return learner.weights


def _rehearsal(weights: Weights, batch: Transitions, rng: np.random.Generator) -> Transitions:
    """The batch with these weights' own values as its targets, so that they are not forgotten.

    Half of its states are made up and its actions are shuffled, since it is what a camera never
    meets or never does that nothing else would hold in place.
    """
    states, actions = batch.states, rng.permutation(batch.actions)
    states[::2] = rng.uniform(-1.5, 1.5, states[::2].shape).clip(
        -1, 1
    )  # signs often rest at an end
    values = q_values(weights, states)[np.arange(len(actions)), actions]
    return Transitions(states, actions, values, states, np.zeros_like(batch.discounts))
