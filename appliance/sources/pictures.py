"""A picture: what a decoder or device gives, before it has a number and a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from common.boxes import Image

Crop = tuple[float, float, float, float]  # left, top, right, bottom, as fractions


@dataclass(frozen=True)
class Picture:
    grey: Image
    colour: Callable[[], Image]  # a new array at each call, so callers may draw on it
    stamp_s: float | None = None  # as the source claims it: it may restart, repeat or jump

    @classmethod
    def from_bgr(cls, image: Image) -> Self:
        return cls(np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8), image.copy)

    def turned(self, quarters: int) -> Self:
        """Rotated anticlockwise."""
        if quarters % 4 == 0:
            return self

        def turn(image: Image) -> Image:
            ways = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)
            return np.asarray(cv2.rotate(image, ways[quarters % 4 - 1]), np.uint8)

        colour = self.colour
        return replace(self, grey=turn(self.grey), colour=lambda: turn(colour()))

    def cropped(self, crop: Crop) -> Self:
        left, top, right, bottom = crop
        height, width = self.grey.shape
        window = _span(top, bottom, height), _span(left, right, width)
        colour = self.colour
        return replace(self, grey=self.grey[window], colour=lambda: colour()[window].copy())


def _span(start: float, end: float, pixels: int) -> slice:
    first = min(round(start * pixels), pixels - 1)
    return slice(first, max(round(end * pixels), first + 1))
