"""The fixed rules that LTED-Ada compares itself with."""

import math
import random
from dataclasses import dataclass, field

from appliance.policies.state import State


@dataclass(frozen=True)
class Interval:
    """LTED-IntV. Every frame is EDw/oT, and an endless interval is LTw/oD."""

    frames: float

    def wants_keyframe(self, state: State) -> bool:
        return state.frames_since_keyframe >= self.frames


@dataclass(frozen=True)
class Deviation:
    """LTED-DeV: detect once the tracked points have moved far enough."""

    pixels: float

    def wants_keyframe(self, state: State) -> bool:
        # With no points nothing deviates, and the rule as published would never ask again.
        if not state.objects:
            return state.since_keyframe_s >= 1 and not state.in_flight
        return math.hypot(state.offset_x_px, state.offset_y_px) > self.pixels


@dataclass(frozen=True)
class Chance:
    """LTED-Rand, seeded so that a run repeats."""

    probability: float
    dice: random.Random = field(default_factory=lambda: random.Random(0))

    def wants_keyframe(self, state: State) -> bool:
        return self.dice.random() < self.probability


@dataclass(frozen=True)
class Parallel:
    """LTED-Paral: track what arrives during a detection, then detect again."""

    def wants_keyframe(self, state: State) -> bool:
        return not state.in_flight and not state.local_queue
