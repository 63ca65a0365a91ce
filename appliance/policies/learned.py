"""The default policy: a Q-network that weighs a keyframe's worth against its price."""

from pathlib import Path

import numpy as np

from appliance.policies.state import State
from common.boxes import Floats
from common.reward import REFERENCE_FPS, reward
from models.qfile import SHIPPED, QFunction

INPUTS = "tandem.ada.1"  # names the layout below; a new layout needs a new name
SHIPPED_POLICY = SHIPPED / "ada.onnx"
TRACK, DETECT = 0, 1

# A policy that stopped asking would never see its errors.
LONGEST_GAP_S = 12.0
# Where keyframes are very dear, such checks are spread out to cost a thirtieth of the reward.
_GAP_FOR_PRICE, _LONGEST_DEAR_GAP_S = 30, 60.0
_SHORTEST_GAP_S = 0.09  # any sooner, and an answer brings only the detector's flicker
_MOST_IN_FLIGHT = 3
PRICES = (2e-4, 8.0)

# Each sign's least and greatest telling value. Between them the network sees its logarithm,
# so ratios of signs are within reach of the first layer. None depends on the resolution.
_RANGES = {
    "price": PRICES,
    "round_trip_s": (0.02, 4),
    "frame_interval_s": (0.06, 0.6),
    "since_keyframe_s": (0.03, LONGEST_GAP_S),
    "in_flight": (0.5, _MOST_IN_FLIGHT),
    "objects": (0.3, 12),
    "travel": (0.01, 4),
    "lost": (0.005, 3),
    "at_border": (0.1, 1),
    "crowding": (0.05, 0.5),
    "doubtful": (0.5, 5),
    "departed": (0.5, 5),
    "movement": (3e-4, 0.1),
    "new_movement": (3e-4, 0.1),
    "box_area": (0.003, 0.5),
    "disagreement": (0.05, 1),
    "drift_per_s": (0.01, 1),
    "stir_s": (3e-5, 0.1),
}
SIGNS = tuple(_RANGES)
_LEAST, _MOST = np.array(list(_RANGES.values()), np.float32).T
_MIDDLE, _HALF_WIDTH = np.sqrt(_LEAST * _MOST), np.log(_MOST / _LEAST) / 2


def price(state: State) -> float:
    """What a keyframe takes from the reward, in seconds of perfect boxes."""
    return -reward(0.0, state.handling_s, state.waiting_s, state.alpha, state.beta) / REFERENCE_FPS


def signs_of(state: State) -> Floats:
    """The state as one row, in the order of `SIGNS`."""
    costs = [price(state), state.handling_s + state.waiting_s]
    return np.array(costs + [getattr(state, name) for name in SIGNS[2:]], np.float32)


def network_inputs(signs: Floats) -> Floats:
    """Rows of signs, scaled to lie between -1 and 1."""
    inputs: Floats = np.log(np.minimum(np.maximum(signs, _LEAST), _MOST) / _MIDDLE) / _HALF_WIDTH
    return inputs


class LearnedPolicy:
    def __init__(self, model: Path | bytes = SHIPPED_POLICY) -> None:
        self._q_values = QFunction(model, INPUTS)

    def wants_keyframe(self, state: State) -> bool:
        if state.since_keyframe_s < _SHORTEST_GAP_S:
            return False
        # A frame queued behind the camera's own is answered no sooner than a fresher one would be.
        if state.in_flight >= _MOST_IN_FLIGHT or state.backlog_s > state.frame_interval_s / 2:
            return False
        dear_gap_s = min(_GAP_FOR_PRICE * price(state), _LONGEST_DEAR_GAP_S)
        if state.since_keyframe_s >= max(LONGEST_GAP_S, dear_gap_s):
            return True
        values = self._q_values(network_inputs(signs_of(state)))
        return bool(values[DETECT] > values[TRACK])
