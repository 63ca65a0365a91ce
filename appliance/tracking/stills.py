"""The small grey pictures that tracking works on."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from common.boxes import Image


@dataclass(frozen=True)
class Still:
    number: int
    time_s: float
    picture: Image

    @cached_property
    def halved(self) -> Image:
        return shrunk(self.picture, min(2, *self.picture.shape))


def shrunk(picture: Image, step: int) -> Image:
    """Each `step` by `step` block averaged. OpenCV is quick at this only for whole blocks."""
    if step == 1:
        return picture
    rows, columns = (side // step for side in picture.shape)
    blocks = picture[: rows * step, : columns * step]
    return np.asarray(cv2.resize(blocks, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
