"""DETR ResNet-50, the default detector."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from common.boxes import SURE_SCORE, Floats, Image, Ints
from common.pictures import resize
from models.detectors.base import Detector, from_centres
from models.networks import DETR
from models.pictures import Size, bgra, scaled_size, size_of
from models.runtime import Session

CELL = 32  # the side, in pixels, of what the backbone sums up in one feature
BUDGET_CELLS = 32 * 18  # 1024x576; fewer is faster, but starts to lose people
HURRIED_CELLS = 24 * 14  # under this, accuracy falls steeply


def budget_size(size: Size, cells: int = BUDGET_CELLS) -> Size:
    """About the same number of whole cells for any shape, so every keyframe costs the same."""
    scale = CELL * math.sqrt(cells / math.prod(size))
    return scaled_size(size, min(scale, CELL * cells / max(size)), CELL)


class Detr(Detector):
    weak_score = 0.5
    sure_score = SURE_SCORE
    overlap = 0.7

    def __init__(
        self, name: str, session: Session, input_size: Callable[[Size], Size] = budget_size
    ) -> None:
        super().__init__(name, session)
        self._input_size = input_size

    def _propose(self, image: Image) -> tuple[Floats, Floats, Ints]:
        return self._run(detr_inputs(image, self._input_size))

    def _propose_hurriedly(self, image: Image) -> tuple[Floats, Floats, Ints]:
        return self._run(detr_inputs(image, partial(budget_size, cells=HURRIED_CELLS)))

    def _run(self, inputs: dict[str, Any]) -> tuple[Floats, Floats, Ints]:
        (chances,), (boxes,) = self._session.run(["chances", "boxes"], inputs)
        chances = chances[:, :-1]  # the last class is "no object"
        return from_centres(boxes), chances.max(axis=1), chances.argmax(axis=1)


def load_detr(threads: int | None) -> Detr:
    return Detr("detr", DETR.open_fastest(threads=threads, gpu=True))


def detr_inputs(image: Image, input_size: Callable[[Size], Size] = budget_size) -> dict[str, Any]:
    width, height = size = input_size(size_of(image))
    positions = _positions(math.ceil(height / CELL), math.ceil(width / CELL))
    return {"image": bgra(resize(image, size))[None], "positions": positions}


@lru_cache(maxsize=16)
def _positions(rows: int, columns: int) -> Floats:
    """DETR's code for each cell: 64 sines and cosines of its row, then 64 of its column."""
    rates = 10_000.0 ** -(np.arange(64) / 64)
    places = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * places[:, :, None] * rates
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return waves.reshape(1, rows * columns, -1).astype(np.float32)
