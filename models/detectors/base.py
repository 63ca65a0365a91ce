"""What every detector has in common."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from common.boxes import Detections, Floats, Image, Ints, suppress_overlaps
from common.classes import CLASS_NAMES
from common.errors import TandemError
from models.pictures import Size, size_of
from models.runtime import Session

# COCO's ids in order, for models that number its 80 classes without gaps.
COCO_IDS = np.array(list(CLASS_NAMES))
MOST_CANDIDATES = 1000  # the best are kept: comparing every pair must stay cheap


class Detector(ABC):
    """An ONNX model, with the code that feeds it and reads its answer."""

    weak_score: float  # boxes at or under this are dropped
    sure_score: float
    overlap: float  # two boxes of one kind with a higher IoU are one object

    def __init__(self, name: str, session: Session) -> None:
        self.name = name
        self.provider: str = session.get_providers()[0]
        self._session = session

    def detect(self, image: Image, hurried: bool = False) -> Detections:
        """The objects in a BGR picture of any size, in its pixels, best first."""
        propose = self._propose_hurriedly if hurried else self._propose
        found = Detections(*propose(image), self.sure_score)
        if not (np.isfinite(found.boxes).all() and np.isfinite(found.scores).all()):
            # Dropping such boxes would pass a broken model off as an empty scene.
            raise TandemError(f"the detector {self.name} answered with NaN or infinity")
        found = found[found.scores > self.weak_score].of_classes(CLASS_NAMES)
        found = replace(found, boxes=found.boxes.clip(0, 1)).scaled(*size_of(image))
        found = found[(found.boxes[:, 2:] - found.boxes[:, :2]).min(axis=1) > 0]
        best = np.argsort(-found.scores, kind="stable")[:MOST_CANDIDATES]
        return suppress_overlaps(found[best], self.overlap)

    @abstractmethod
    def _propose(self, image: Image) -> tuple[Floats, Floats, Ints]:
        """The model's boxes, as fractions of the picture's sides, their scores and COCO ids."""

    def _propose_hurriedly(self, image: Image) -> tuple[Floats, Floats, Ints]:
        """Sooner and a little less well, if the model has a way."""
        return self._propose(image)


def from_centres(boxes: Floats) -> Floats:
    """Rows of centre and size as boxes."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def as_fractions(boxes: Floats, size: Size) -> Floats:
    return np.asarray(boxes / (*size, *size), np.float32)


def coco_ids(indices: Ints) -> Ints:
    """The ids of classes numbered from 0 to 79. Any other number gives 0, which is no class."""
    return np.where(
        (indices >= 0) & (indices < len(COCO_IDS)), COCO_IDS.take(indices, mode="clip"), 0
    )
