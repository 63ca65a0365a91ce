"""Notices movement outside the boxes, which is how a camera learns that something has entered."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from appliance.tracking.stills import Still, shrunk
from common.boxes import Floats, Image

_CELLS = 10_000  # whatever the resolution
_INTERVAL_S = 0.09
_LAG_S = 0.18  # long enough for a slow walker to show
_CONTRAST = 12
_NEIGHBOURS = np.ones((2, 2), np.uint8)
_SURROUNDINGS = np.ones((5, 5), np.uint8)


class Movement:
    """Compares a coarse copy of the picture with one from a moment ago."""

    def __init__(self, first: Still, masks: Sequence[Floats]) -> None:
        step = round(math.sqrt(first.picture.size / _CELLS))
        self._step = max(1, min(step, *first.picture.shape))
        coarse = shrunk(first.picture, self._step)
        self._recent: deque[tuple[float, Image, Floats]] = deque()
        self._recent.append((first.time_s, coarse, np.empty((0, 4))))
        self._moving: Image = np.zeros_like(coarse)
        self._known: MatLike = self._moving
        self.share = self.new_share = self.stir_s = 0.0
        self.mask(masks)

    def mask(self, polygons: Sequence[Floats]) -> None:
        self._masked = np.zeros_like(self._moving)
        for polygon in polygons:
            corners = np.rint(polygon * self._masked.shape[::-1] - 0.5).astype(np.int32)
            cv2.fillPoly(self._masked, [corners], 255)

    def update(self, still: Still, boxes: Floats) -> None:
        if still.time_s - self._recent[-1][0] < _INTERVAL_S:
            return
        while len(self._recent) > 1 and still.time_s - self._recent[1][0] >= _LAG_S:
            self._recent.popleft()
        coarse = shrunk(still.picture, self._step)
        _, earlier, earlier_boxes = self._recent[0]
        # Scaling to equal brightness cancels a swing of the exposure.
        gain = (cv2.mean(coarse)[0] + 1) / (cv2.mean(earlier)[0] + 1)
        change = cv2.absdiff(coarse, cv2.convertScaleAbs(earlier, alpha=gain))
        _, changed = cv2.threshold(change, _CONTRAST, 255, cv2.THRESH_BINARY)
        moving = cv2.subtract(cv2.erode(changed, _NEIGHBOURS), self._masked)
        self._moving = self._outside(moving, np.concatenate([boxes, earlier_boxes]))
        self.share = _share(self._moving)
        self.new_share = _share(cv2.subtract(self._moving, self._known))
        self.stir_s += self.new_share * (still.time_s - self._recent[-1][0])
        self._recent.append((still.time_s, coarse, boxes))

    def acknowledge(self) -> Image:
        """Count what moves now as known, because a keyframe shows it. Returns those cells."""
        self._known = cv2.dilate(self._moving, _SURROUNDINGS)
        self.new_share = self.stir_s = 0.0
        return self._moving

    def unexplained(self, moving: Image, boxes: Floats) -> float:
        """The share of the picture that was `moving` outside `boxes`."""
        return _share(self._outside(moving, boxes))

    def _outside(self, moving: MatLike, boxes: Floats) -> Image:
        cells = np.array(moving, np.uint8)
        margin = (boxes[:, 2:] - boxes[:, :2]) * 0.1 + self._step
        padded = np.concatenate([boxes[:, :2] - margin, boxes[:, 2:] + margin + self._step], 1)
        for left, top, right, bottom in np.maximum(padded // self._step, 0).astype(int).tolist():
            cells[top:bottom, left:right] = 0
        return cells


def _share(cells: MatLike) -> float:
    return cv2.countNonZero(cells) / cells.size
