"""Deep Q-learning, for every agent. It is plain NumPy, so that a Pi can run it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from common.boxes import Floats, Ints
from models.qnetwork import Weights, activations, gradients, q_values


class Transitions(NamedTuple):
    """A batch of experience. Each row has its own discount, so steps may differ in length."""

    states: Floats
    actions: Ints
    rewards: Floats
    next_states: Floats
    discounts: Floats  # 0 after a terminal step


@dataclass(frozen=True)
class LearnerSettings:
    learning_rate: float = 1e-3
    optimiser: Literal["adam", "rmsprop"] = "adam"
    target_every: int = 100  # steps between copies to the target network; 1 means none
    double: bool = True  # the online network picks the next action (van Hasselt et al.)


class Learner:
    def __init__(self, weights: Weights, settings: LearnerSettings) -> None:
        self.settings = settings
        self.learning_rate = settings.learning_rate  # a schedule may change it
        self.steps = 0
        self.weights = _copy(weights)
        self.target = _copy(weights)
        self._mean = [np.zeros_like(array) for array in weights]
        self._square = [np.zeros_like(array) for array in weights]

    def adopt(self, weights: Weights) -> None:
        """Carry on from other weights, such as a federated average."""
        self.weights = _copy(weights)

    def learn(self, batch: Transitions) -> float:
        """One step down the mean of (r + discount * max Q'(s', a') - Q(s, a))^2. Returns it."""
        rows = np.arange(len(batch.actions))
        ahead = q_values(self.target, batch.next_states)
        chooser = q_values(self.weights, batch.next_states) if self.settings.double else ahead
        wanted = batch.rewards + batch.discounts * ahead[rows, chooser.argmax(1)]

        layers = activations(self.weights, batch.states)
        error = layers[-1][rows, batch.actions] - wanted
        slope = np.zeros_like(layers[-1])
        slope[rows, batch.actions] = 2 * error / len(rows)
        self._descend(gradients(self.weights, layers, slope))

        if self.steps % self.settings.target_every == 0:
            self.target = _copy(self.weights)
        return float(error @ error) / len(rows)

    def _descend(self, slopes: Weights) -> None:
        """Adam. RMSProp is the same step with no momentum and a shorter memory."""
        self.steps += 1
        momentum, memory = (0.9, 0.999) if self.settings.optimiser == "adam" else (0.0, 0.9)
        rate = self.learning_rate * (1 - memory**self.steps) ** 0.5 / (1 - momentum**self.steps)
        for array, slope, mean, square in zip(
            self.weights, slopes, self._mean, self._square, strict=True
        ):
            # The specks keep a dead unit's averages from decaying into slow denormal numbers.
            mean += (1 - momentum) * (slope - mean) + 1e-20
            square += (1 - memory) * (slope * slope - square) + 1e-20
            array -= rate * mean / (np.sqrt(square) + 1e-8)


class Memory:
    """The newest `capacity` transitions, to be replayed at random."""

    def __init__(self, capacity: int, inputs: int) -> None:
        self._capacity = capacity
        self._added = 0
        self._rows = Transitions(
            states=np.zeros((capacity, inputs), np.float32),
            actions=np.zeros(capacity, np.intp),
            rewards=np.zeros(capacity, np.float32),
            next_states=np.zeros((capacity, inputs), np.float32),
            discounts=np.zeros(capacity, np.float32),
        )

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(
        self, state: Floats, action: int, reward: float, next_state: Floats, discount: float
    ) -> None:
        values: tuple[Floats | float, ...] = (state, action, reward, next_state, discount)
        for column, value in zip(self._rows, values, strict=True):
            column[self._added % self._capacity] = value
        self._added += 1

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        picks = rng.integers(len(self), size=count)
        return Transitions._make(column[picks] for column in self._rows)


def _copy(weights: Weights) -> Weights:
    return [array.copy() for array in weights]
