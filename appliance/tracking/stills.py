"""The small grey pictures that tracking works on."""

from typing import NamedTuple

import cv2
import numpy as np

from common.boxes import Image


class Still(NamedTuple):
    number: int
    time_s: float
    picture: Image


def shrunk(picture: Image, step: int) -> Image:
    """Each `step` by `step` block averaged. OpenCV is quick at this only for whole blocks."""
    if step == 1:
        return picture
    rows, columns = (side // step for side in picture.shape)
    blocks = picture[: rows * step, : columns * step]
    return np.asarray(cv2.resize(blocks, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
