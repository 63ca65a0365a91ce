"""Boxes and their geometry. A box is a row of left, top, right, bottom."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from common.classes import VEHICLE_IDS

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Image = NDArray[np.uint8]  # grey, or BGR

SURE_SCORE = 0.8


@dataclass(frozen=True)
class Detections:
    """What a detector found in one picture. `Detections()` is "nothing there"."""

    boxes: Floats = field(default_factory=lambda: np.empty((0, 4), np.float32))
    scores: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    classes: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    # Detectors scale their scores differently. Over this one a box stands by itself;
    # a weaker box can only sustain a track.
    sure_score: float = SURE_SCORE

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Mask | Ints) -> Self:
        return replace(
            self, boxes=self.boxes[rows], scores=self.scores[rows], classes=self.classes[rows]
        )

    def sure(self) -> Self:
        return self[self.scores > self.sure_score]

    def of_classes(self, ids: Collection[int]) -> Self:
        return self[np.array([each in ids for each in self.classes.tolist()], bool)]

    def scaled(self, x: float, y: float) -> Self:
        return replace(self, boxes=self.boxes * np.array([x, y, x, y], np.float32))


@dataclass(frozen=True)
class Tracks:
    """The boxes on show at one frame, in source pixels, each with a lasting identity."""

    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    boxes: Floats = field(default_factory=lambda: np.empty((0, 4), np.float32))
    scores: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    classes: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.ids)


def areas(boxes: Floats) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(first: Floats, second: Floats) -> Floats:
    """The area that each of `first` (rows) shares with each of `second` (columns)."""
    near = np.maximum(first[:, None, :2], second[None, :, :2])
    far = np.minimum(first[:, None, 2:], second[None, :, 2:])
    sides: Floats = np.maximum(far - near, 0)
    return sides[..., 0] * sides[..., 1]


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of `first` (rows) with each of `second` (columns)."""
    shared = intersections(first, second)
    union: Floats = np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)
    return shared / union


def best_pairs(affinity: Floats, least: float) -> tuple[Ints, Ints]:
    """Pair rows with columns one to one, best first, where their affinity is over `least`."""
    rows, columns = np.nonzero(affinity > least)
    order = np.argsort(-affinity[rows, columns], kind="stable")
    row_of: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in taken and column not in row_of:
            row_of[column] = row
            taken.add(row)
    return np.array(list(row_of.values()), np.intp), np.array(list(row_of), np.intp)


def same_kind(first: Ints, second: Ints) -> Mask:
    """Whether each class of `first` (rows) could name the same object as each of `second`."""
    kinds = [np.where(np.isin(ids, VEHICLE_IDS), VEHICLE_IDS[0], ids) for ids in (first, second)]
    alike: Mask = kinds[0][:, None] == kinds[1]
    return alike


def suppress_overlaps(found: Detections, overlap: float) -> Detections:
    """Keep the best of each set of boxes of one kind whose IoU is over `overlap`."""
    found = found[np.argsort(-found.scores, kind="stable")]
    clashes = (iou(found.boxes, found.boxes) > overlap) & same_kind(found.classes, found.classes)
    keep = np.ones(len(found), bool)
    for row in range(len(found)):
        if keep[row]:
            keep[row + 1 :] &= ~clashes[row, row + 1 :]
    return found[keep]
