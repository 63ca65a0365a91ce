"""Live accuracy: how right the boxes on show are at each instant, with every delay included."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from common.boxes import Floats, Mask, iou
from lab.labels import Labels

_LEAST_VISIBILITY = 0.25
_LEAST_SIDE_PX = 8
_EXCUSING_IOU = 0.4


@dataclass(frozen=True)
class Score:
    """Sums over frames, which add up to the score of a clip."""

    matched_iou: float = 0
    boxes: int = 0  # the larger of shown and scored, in each frame
    true_boxes: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.matched_iou + other.matched_iou,
            self.boxes + other.boxes,
            self.true_boxes + other.true_boxes,
        )

    @property
    def accuracy(self) -> float:
        """Missing and false boxes both cost. Rightly showing nothing scores 1."""
        return self.matched_iou / self.boxes if self.boxes else 1.0

    @property
    def miou(self) -> float:
        """LTED-Ada's measure (its equation 2), in which false boxes are free."""
        return self.matched_iou / self.true_boxes if self.true_boxes else 1.0


def score(
    shown: Mapping[int, Floats], labels: Labels, frames: Iterable[int] | None = None
) -> Score:
    """Score `frames`, or else every frame that has a shown or a true box."""
    numbers = sorted(shown.keys() | labels.frames.keys()) if frames is None else frames
    nothing = np.empty((0, 4))
    return sum((score_frame(shown.get(n, nothing), labels, n) for n in numbers), Score())


def score_frame(shown: Floats, labels: Labels, number: int) -> Score:
    truth = labels.frames.get(number, np.empty((0, 6)))
    boxes, consider, visibility = truth[:, :4], truth[:, 4], truth[:, 5]
    scored = (
        (consider == 1)
        & ((visibility < 0) | (visibility >= _LEAST_VISIBILITY))
        & (boxes[:, 2:] - boxes[:, :2] >= _LEAST_SIDE_PX - 1e-3).all(1)
    )
    overlaps = iou(shown, boxes)
    overlaps = overlaps[~_excused(shown, overlaps, scored, labels.ignored)][:, scored]
    matched = overlaps[linear_sum_assignment(overlaps, maximize=True)]
    return Score(float(matched.sum()), max(overlaps.shape), overlaps.shape[1])


def centred_in(boxes: Floats, regions: Floats) -> Mask:
    centres = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    inside = (centres >= regions[:, :2]) & (centres <= regions[:, 2:])
    return np.asarray(np.any(inside.all(2), 1))


def _excused(shown: Floats, overlaps: Floats, scored: Mask, ignored: Floats) -> Mask:
    """Which shown boxes lie on something that the labels do not judge."""
    excused = centred_in(shown, ignored)
    rows, columns = linear_sum_assignment(overlaps, maximize=True)
    close = overlaps[rows, columns] > _EXCUSING_IOU
    excused[rows[close]] = ~scored[columns[close]]
    return excused
