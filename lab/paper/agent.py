"""The paper's DQN: its state, Table III, and one camera's part in Algorithm 1."""

from dataclasses import dataclass

import numpy as np

from appliance.policies import State
from common.boxes import Floats
from models.learner import Learner, LearnerSettings, Memory
from models.qfile import QFunction, export
from models.qnetwork import Weights, initial_weights, q_values

INPUTS = "lted-ada.1"
DETECT, TRACK = 0, 1  # the paper's numbering

# The paper gives no units. These bring ordinary values near 1.
_UNITS = np.array([20, 20, 20, 10, 2, 12.5e6, 12.5e6], np.float32)


@dataclass(frozen=True)
class Preset:
    hidden_units: int
    discount: float  # gamma
    memory: int
    batch: int
    learn_every: int  # kappa 1, in frames like the next two
    target_every: int
    average_every: int
    first_epsilon: float
    least_epsilon: float
    epsilon_decay: float
    learning_rate: float  # eta 0
    learning_rate_decay: float
    decay_after: int

    def epsilon_at(self, iteration: int) -> float:
        """Exploration stops altogether once it has fallen to its least."""
        epsilon = self.first_epsilon * self.epsilon_decay**iteration
        return epsilon if epsilon > self.least_epsilon else 0

    def learning_rate_at(self, iteration: int) -> float:
        """As the paper writes it, eta = eta 0 * decay, which does not compound."""
        decayed = iteration >= self.decay_after
        return self.learning_rate * (self.learning_rate_decay if decayed else 1)


TABLE_III = Preset(
    hidden_units=128,
    discount=0.95,
    memory=10_000,
    batch=64,
    learn_every=2,
    target_every=100,
    average_every=300,
    first_epsilon=1,
    least_epsilon=0.001,
    epsilon_decay=0.9999,
    learning_rate=0.001,
    learning_rate_decay=0.1,
    decay_after=10_000,
)


def paper_state(state: State) -> Floats:
    """Equation 23. A lone blocking camera finds the edge queue empty, which leaves equation 14."""
    offsets = (state.offset_x_px, state.offset_y_px)
    lengths = (state.frames_since_keyframe, state.local_queue, state.edge_queue)
    rates = (state.transfer_bytes_per_s,) * 2
    return np.array(offsets + lengths + rates, np.float32) / _UNITS


def new_network(preset: Preset, rng: np.random.Generator) -> Weights:
    return initial_weights([len(_UNITS), preset.hidden_units, 2], rng)


class Greedy:
    """The inference phase: the network as ONNX, and the action that it values most."""

    def __init__(self, weights: Weights) -> None:
        self._q_values = QFunction(export(weights, INPUTS), INPUTS)

    def wants_keyframe(self, state: State) -> bool:
        return int(self._q_values(paper_state(state)).argmax()) == DETECT


class Agent:
    """Steps 6 to 10 of Algorithm 1. Each choice must be `rewarded` before the next is made."""

    def __init__(self, weights: Weights, preset: Preset, rng: np.random.Generator) -> None:
        steps_a_copy = preset.target_every // preset.learn_every
        settings = LearnerSettings(preset.learning_rate, target_every=steps_a_copy, double=False)
        self.learner = Learner(weights, settings)
        self.memory = Memory(preset.memory, len(_UNITS))
        self._preset = preset
        self._rng = rng
        self._iterations = 0
        self._choice: tuple[Floats, int] | None = None
        self._reward = 0.0

    def wants_keyframe(self, state: State) -> bool:
        """Equation 20. This state also completes the transition of the choice before."""
        inputs = paper_state(state)
        self._remember(inputs, self._preset.discount)
        if self._rng.random() < self._preset.epsilon_at(self._iterations):
            action = DETECT if self._rng.random() < 0.5 else TRACK
        else:
            action = int(q_values(self.learner.weights, inputs).argmax())
        self._choice = inputs, action
        return action == DETECT

    def rewarded(self, reward: float, *, terminal: bool) -> None:
        self._reward = reward
        if terminal:
            self._remember(np.zeros_like(_UNITS), 0)

    def _remember(self, next_inputs: Floats, discount: float) -> None:
        if self._choice is None:  # the first frame is always detected, so it teaches nothing
            return
        self.memory.add(*self._choice, self._reward, next_inputs, discount)
        self._choice = None
        self._iterations += 1
        preset = self._preset
        if self._iterations % preset.learn_every == 0:
            self.learner.learning_rate = preset.learning_rate_at(self._iterations)
            self.learner.learn(self.memory.sample(preset.batch, self._rng))
