"""Lucas-Kanade flow for many boxes in one call.

A motion is a row of three: the shift of a box's centre in x and y, and the logarithm of the
growth of its sides. Motions add up, and a velocity is a motion a second.
"""

from typing import NamedTuple

import cv2
import numpy as np

from common.boxes import Floats, Image, Ints, Mask

# Points keep to the middle of a box, because its corners are mostly background.
_GRID = np.array(
    [(x, y) for y in np.linspace(0.15, 0.75, 4) for x in np.linspace(0.25, 0.75, 4)], np.float32
)
_WINDOW = (8, 8)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 0.05)
_COVERED_WEIGHT = np.float32(0.01)
_DOUBTFUL_ERROR = 12  # grey levels between a point's patch and its match
# A point that stands quite still is more likely on the background than one that moves.
_STILL_PX, _STILL_WEIGHT = 0.3, 0.3
_RESTRAINT_PX2 = 150  # in a small box, what looks like growth is mostly noise


class Flow(NamedTuple):
    motion: Floats
    trust: Floats  # the share of each box's points that were seen to move together


def follow(
    before: Image,
    after: Image,
    boxes: Floats,
    expected: Floats,
    *,
    solid: Mask | None = None,
    doubt: float = 0.1,
    levels: int = 2,
) -> Flow:
    """How `boxes` moved. `solid` ones hide the points of those behind them.

    A box keeps its `expected` motion as its trust falls under `doubt`, and so coasts through
    an occlusion.
    """
    height, width = before.shape
    inside = np.minimum(np.maximum(boxes, 0), np.array([width, height] * 2, np.float32))
    sides = inside[:, 2:] - inside[:, :2]
    points = inside[:, None, :2] + _GRID * sides[:, None]
    offsets = points - (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    swell = offsets * expected[:, None, 2:]
    shifts, error = _lucas_kanade(before, after, points, expected[:, None, :2] + swell, levels)
    say = 1 - (1 - _STILL_WEIGHT) / (1 + (shifts**2).sum(2) / _STILL_PX**2)
    weights = say / (1 + (error / _DOUBTFUL_ERROR) ** 2)
    if solid is not None:
        weights[_covered(points, boxes, solid)] *= _COVERED_WEIGHT
    # A robust fit takes growth for disagreement, so it is asked only for the unexpected part.
    measured, trust = _fit(offsets, shifts - swell, weights + 1e-6, (sides**2).sum(1))
    measured[:, 2] += expected[:, 2]
    gain = trust**2 / (trust**2 + doubt**2)
    return Flow(expected + gain[:, None] * (measured - expected), trust / say.mean(1))


def moved(boxes: Floats, motion: Floats) -> Floats:
    swell = (boxes[:, 2:] - boxes[:, :2]) * (np.expm1(motion[:, 2:]) / 2)
    result: Floats = boxes + np.concatenate([motion[:, :2] - swell, motion[:, :2] + swell], 1)
    return result


def _lucas_kanade(
    before: Image, after: Image, points: Floats, guesses: Floats, levels: int
) -> tuple[Floats, Floats]:
    """Each point's shift, and how badly it matches there.

    Only the surroundings of the points are searched, because pyramids take most of the time.
    """
    starts, ends = points.reshape(-1, 2), (points + guesses).reshape(-1, 2)
    x, y, width, height = cv2.boundingRect(np.concatenate([starts, ends]))
    cell = 2**levels  # of the coarsest picture, whose grid the window keeps to
    reach = _WINDOW[0] * cell
    left, top = (max(side - reach, 0) // cell * cell for side in (x, y))
    window = np.s_[top : y + height + reach, left : x + width + reach]
    corner = np.array([left, top], np.float32)
    starts = starts - corner
    reached, found, error = cv2.calcOpticalFlowPyrLK(
        before[window],
        after[window],
        starts,
        ends - corner,
        winSize=_WINDOW,
        maxLevel=levels,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    # OpenCV leaves the error of a lost point undefined.
    errors: Floats = np.where(found, error, np.inf)
    shifts: Floats = np.asarray(reached, np.float32) - starts
    return shifts.reshape(points.shape), errors.reshape(points.shape[:2])


def _fit(offsets: Floats, shifts: Floats, weights: Floats, diagonal2: Floats) -> Flow:
    """The median finds the majority's shift. The points near it then give shift and growth."""
    median = _weighted_median(shifts, weights)
    residuals = shifts - median[:, None]
    tolerance = 0.25 + 0.3 * np.hypot(median[:, :1], median[:, 1:])
    weights = weights / (1 + ((residuals**2).sum(2) / tolerance**2) ** 2)
    total = weights.sum(1)
    shares = (weights / total[:, None])[:, None]
    middle = shares @ offsets
    spokes = offsets - middle
    pulls = weights[..., None] * spokes
    # Least squares, held back so that a few bunched points cannot inflate a box.
    restraint = diagonal2 / 96 + _RESTRAINT_PX2
    growth = (pulls * residuals).sum((1, 2)) / ((pulls * spokes).sum((1, 2)) + restraint)
    growth = np.minimum(np.maximum(growth, -0.2), 0.2)[:, None]
    shift = median + (shares @ residuals)[:, 0] - growth * middle[:, 0]
    return Flow(np.concatenate([shift, growth], 1), total / len(_GRID))


def _weighted_median(shifts: Floats, weights: Floats) -> Floats:
    """For each box and axis, the shift that has half of the weight on either side."""
    rows, axes = np.arange(len(shifts))[:, None], np.arange(2)
    order = shifts.argsort(1)
    piled = weights[rows[:, None], order].cumsum(1)
    middle = order[rows, (piled < piled[:, -1:] / 2).sum(1), axes]
    median: Floats = shifts[rows, middle, axes]
    return median


def _covered(points: Floats, boxes: Floats, solid: Mask) -> tuple[Ints, Ints]:
    """The box and point numbers of the points that lie under a nearer box."""
    overlap = (boxes[:, None, :2] < boxes[:, 2:]) & (boxes[:, None, 2:] > boxes[:, :2])
    far, near = np.nonzero(overlap[..., 0] & overlap[..., 1] & nearer(boxes) & solid)
    under = (points[far] > boxes[near, None, :2]) & (points[far] < boxes[near, None, 2:])
    pair, point = np.nonzero(under[..., 0] & under[..., 1])
    return far[pair], point


def nearer(boxes: Floats) -> Mask:
    """Whether each box (columns) stands in front of each (rows): lower in the picture is nearer."""
    return boxes[:, None, 3] < boxes[:, 3]
