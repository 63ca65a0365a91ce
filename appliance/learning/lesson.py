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
        rehearsed = _as_valued_by(start, experience.draw(BATCH, rng))
        learner.learn(Transitions._make(map(np.concatenate, zip(lived, rehearsed, strict=True))))
        rest()
    return learner.weights


def _as_valued_by(weights: Weights, batch: Transitions) -> Transitions:
    """The batch with these weights' own values as its targets, so that they are not forgotten."""
    values = q_values(weights, batch.states)[np.arange(len(batch.actions)), batch.actions]
    return batch._replace(rewards=values, discounts=np.zeros_like(batch.discounts))
