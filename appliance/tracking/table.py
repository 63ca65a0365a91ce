"""The tracks as columns, and the rules by which they are born, kept and let go."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from common.boxes import Detections, Floats, Ints, Mask

MAX_TRACKS = 500
# A missed track keeps its identity until it has been missed this often and for this long.
_MOVING_MISSES, _MOVING_MEMORY_S = 2, 2.5
_PARKED_MISSES, _PARKED_MEMORY_S = 5, 30.0
_PARKED_AFTER = 3  # answers in a row that found it in one place
_FORGIVEN_MISSES = 2
_LONGEST_LEAD = 5


@dataclass
class Table:
    """One row for each track, oldest first. Lengths are in working pixels."""

    ids: Ints
    boxes: Floats
    scores: Floats
    classes: Ints
    lead: Ints  # of votes for that class over all others
    velocity: Floats
    born_s: Floats  # the time of the first keyframe that had it
    odometer: Floats  # all motion since then, which no answer corrects
    seen_s: Floats  # the time of the last keyframe that had it
    misses: Ints  # answers without it since then
    rests: Ints  # answers in a row that found it where it was
    shaken: Mask  # its picture has changed since it was last seen
    covered: Floats  # the share of it behind a nearer track

    @classmethod
    def born(
        cls, first_id: int, found: Detections, motion: Floats, velocity: Floats, seen_s: float
    ) -> Self:
        count = len(found)
        return cls(
            ids=np.arange(first_id, first_id + count),
            boxes=found.boxes,
            scores=found.scores,
            classes=found.classes,
            lead=np.ones(count, int),
            velocity=velocity,
            born_s=np.full(count, seen_s, float),
            odometer=motion,
            seen_s=np.full(count, seen_s, float),
            misses=np.zeros(count, int),
            rests=np.zeros(count, int),
            shaken=np.zeros(count, bool),
            covered=np.zeros(count),
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.born(0, Detections(), np.empty((0, 3)), np.empty((0, 3), np.float32), 0)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Mask | slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def __add__(self, younger: Self) -> Self:
        pairs = ((getattr(self, c.name), getattr(younger, c.name)) for c in fields(self))
        return type(self)(*map(np.concatenate, pairs))[-MAX_TRACKS:]

    def vote(self, rows: Ints, classes: Ints) -> None:
        """Keep the majority's class, so that a van does not flicker between car and truck."""
        lead = self.lead[rows] + np.where(classes == self.classes[rows], 1, -1)
        self.classes[rows] = np.where(lead > 0, self.classes[rows], classes)
        self.lead[rows] = np.clip(lead, 1, _LONGEST_LEAD)

    def believed(self) -> Mask:
        """A miss hides a track, unless it is parked and looks as it did: detectors flicker."""
        undisturbed = (self.rests >= _PARKED_AFTER) & ~self.shaken
        return self.misses <= undisturbed * _FORGIVEN_MISSES

    def remembered(self, now_s: float) -> Mask:
        parked = self.rests >= _PARKED_AFTER
        few_misses = self.misses < np.where(parked, _PARKED_MISSES, _MOVING_MISSES)
        recent = now_s - self.seen_s < np.where(parked, _PARKED_MEMORY_S, _MOVING_MEMORY_S)
        return few_misses | recent
