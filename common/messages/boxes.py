"""Boxes on the wire: fractions of the picture, so that no two ends need agree on its size."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from common.boxes import Detections, Tracks
from common.classes import CLASS_NAMES
from common.messages.codec import Record

MAX_BOXES = 300

Fraction = Annotated[float, Field(ge=0, le=1)]


class Box(Record):
    edges: tuple[Fraction, Fraction, Fraction, Fraction]  # left, top, right, bottom
    score: Fraction
    class_id: int = Field(ge=1, le=max(CLASS_NAMES))  # COCO's
    id: int | None = None  # a track's identity; a detection has none


Boxes = Annotated[tuple[Box, ...], Field(max_length=MAX_BOXES)]


def pack_boxes(found: Detections | Tracks, size: tuple[int, int]) -> tuple[Box, ...]:
    """The best-scoring boxes of a picture of `size`, cut at its border."""
    edges = (found.boxes.astype(float) / (*size, *size)).clip(0, 1).round(5).tolist()
    scores = found.scores.astype(float).clip(0, 1).round(4).tolist()
    classes = found.classes.tolist()
    ids = found.ids.tolist() if isinstance(found, Tracks) else [None] * len(found)
    return tuple(
        Box(edges=edges[row], score=scores[row], class_id=classes[row], id=ids[row])
        for row in sorted(range(len(found)), key=lambda row: -scores[row])[:MAX_BOXES]
    )


def unpack_boxes(boxes: Sequence[Box], size: tuple[int, int], sure_score: float) -> Detections:
    """`boxes` in the pixels of a picture of `size`."""
    return Detections(
        boxes=np.array([box.edges for box in boxes], np.float32).reshape(-1, 4),
        scores=np.array([box.score for box in boxes], np.float32),
        classes=np.array([box.class_id for box in boxes], np.int64),
        sure_score=sure_score,
    ).scaled(*size)
