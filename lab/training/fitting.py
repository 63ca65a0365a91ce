"""Deep Q-learning over recorded experience."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from appliance.policies.experience import Experience
from appliance.policies.learned import SIGNS
from models.learner import Learner, LearnerSettings, Transitions
from models.qnetwork import Weights, initial_weights

_STEPS_IN_A_ROUND = 100


@dataclass(frozen=True)
class Recipe:
    episodes: int = 1200
    rounds: int = 600
    batch: int = 256
    hidden: tuple[int, ...] = (48, 48)
    learning_rate: float = 1e-3
    seed: int = 0


def fit(experience: Experience, recipe: Recipe, start: Weights | None) -> Iterator[Weights]:
    """Yield the weights after each round of steps, while the learning rate falls to nothing."""
    rng = np.random.default_rng(recipe.seed)
    weights = start or initial_weights([len(SIGNS), *recipe.hidden, 2], rng)
    learner = Learner(weights, LearnerSettings(target_every=_STEPS_IN_A_ROUND))
    # A trained network is only nudged: one site's footage must not undo what it knows.
    top_rate = recipe.learning_rate / (10 if start else 1)
    for done in range(recipe.rounds):
        learner.learning_rate = top_rate * (1 - done / recipe.rounds)
        drawn = experience.draw(_STEPS_IN_A_ROUND * recipe.batch, rng)
        for first in range(0, len(drawn.actions), recipe.batch):
            learner.learn(Transitions._make(c[first : first + recipe.batch] for c in drawn))
        yield learner.weights
