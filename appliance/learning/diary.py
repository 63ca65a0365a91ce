"""What a camera has lately gone through, kept to be learned from."""

import math
from collections.abc import Iterator

import numpy as np

from appliance.core import Outcome, Step
from appliance.policies.experience import Stretch, restored_by
from appliance.policies.learned import SIGNS, signs_of

CAPACITY_FRAMES = 20_000  # the oldest make way
ENOUGH_ANSWERS = 30
_LONGEST_STEP_S = 5.0
_MOST_AWAITED = 64

_ENTRY = np.dtype(
    [
        ("signs", np.float32, len(SIGNS)),
        ("time_s", np.float64),
        ("sent", bool),
        ("restored", np.float32),
        ("follows", bool),  # the entry before it, with no break between them
    ]
)


class Diary:
    def __init__(self, capacity: int = CAPACITY_FRAMES) -> None:
        self.new_answers = 0
        self._entries = np.zeros(capacity, _ENTRY)
        self._written = 0
        self._last_s = -math.inf
        self._awaited: dict[int, int] = {}  # where each unanswered keyframe was written

    @property
    def ready(self) -> bool:
        return self.new_answers >= ENOUGH_ANSWERS

    def note_step(self, step: Step, time_s: float) -> None:
        if step.tracks is None:  # a camera that knows nothing has no choice to learn from
            self._last_s = -math.inf
            return
        follows = 0 < time_s - self._last_s <= _LONGEST_STEP_S
        entry = signs_of(step.state), time_s, step.keyframe, math.nan, follows
        self._entries[self._written % len(self._entries)] = entry
        if step.keyframe:
            self._awaited[step.frame] = self._written
            if len(self._awaited) > _MOST_AWAITED:
                del self._awaited[next(iter(self._awaited))]
        self._written, self._last_s = self._written + 1, time_s

    def note_outcome(self, outcome: Outcome) -> None:
        place = self._awaited.pop(outcome.frame, None)
        if place is not None and outcome.span_s and self._written - place <= len(self._entries):
            self._entries["restored"][place % len(self._entries)] = restored_by(outcome)
            self.new_answers += 1

    def read(self) -> Iterator[Stretch]:
        """All that is kept now, oldest first. Its answers are then no longer new.

        Only the copy is made at once, so another thread can do the rest.
        """
        self.new_answers = 0
        return _stretches(np.roll(self._entries[: self._written], -self._written))


def _stretches(entries: np.ndarray) -> Iterator[Stretch]:
    for run in np.split(entries, np.flatnonzero(~entries["follows"])):
        if len(run):
            yield Stretch(run["signs"], run["time_s"], run["sent"], run["restored"])
