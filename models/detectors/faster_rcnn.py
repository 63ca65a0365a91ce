"""Faster R-CNN, as the ONNX Model Zoo publishes it and as torchvision exports it."""

from typing import Any

import numpy as np

from common.boxes import Floats, Image, Ints
from common.pictures import resize
from models.detectors.base import Detector, as_fractions, coco_ids
from models.hub import HubFile
from models.pictures import coco_size, rgb_planes, size_of

ZOO_FILE = HubFile(
    "onnxmodelzoo/FasterRCNN-12",
    "FasterRCNN-12.onnx",
    sha256="789104f5a47f008450a37e02da8a8d3642766ed10d91238312b1532fe72789a6",
)
ZOO_MEAN_BGR = np.array([102.9801, 115.9465, 122.7717], np.float32)


class FasterRcnn(Detector):
    weak_score = 0.4
    sure_score = 0.7
    overlap = 0.5

    def _run(self, planes: Floats) -> list[Any]:
        """Boxes in the pixels of `planes`, labels and scores."""
        (image,) = self._session.get_inputs()
        batched = len(image.shape) == 4
        return list(self._session.run(None, {image.name: planes[None] if batched else planes}))


class ZooFasterRcnn(FasterRcnn):
    """Takes BGR from 0 to 255 less the mean, resized and padded. Labels run from 1 to 80."""

    def _propose(self, image: Image) -> tuple[Floats, Floats, Ints]:
        width, height = size = coco_size(size_of(image))
        planes = (resize(image, size) - ZOO_MEAN_BGR).transpose(2, 0, 1)
        padding = [(0, 0), (0, -height % 32), (0, -width % 32)]
        boxes, labels, scores = self._run(np.pad(planes, padding))
        return as_fractions(boxes, size), scores, coco_ids(labels - 1)


class TorchvisionFasterRcnn(FasterRcnn):
    """Takes RGB from 0 to 1, which it normalises, resizes and pads itself. Labels are COCO ids."""

    def _propose(self, image: Image) -> tuple[Floats, Floats, Ints]:
        *_, height, width = self._session.get_inputs()[0].shape
        if isinstance(width, int) and isinstance(height, int):  # exported for one size
            image = resize(image, (width, height))
        boxes, labels, scores = self._run(rgb_planes(image))
        return as_fractions(boxes, size_of(image)), scores, labels
