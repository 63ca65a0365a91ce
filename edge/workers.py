"""Detectors, each at work on one keyframe at a time, off the loop's thread."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from common.boxes import Detections
from common.classes import CLASS_NAMES
from common.errors import TandemError
from common.pictures import decode_picture
from models.detectors import Detector


class BadPictureError(TandemError):
    """The keyframe is at fault, and not the detector."""


@dataclass(frozen=True)
class Result:
    found: Detections
    size: tuple[int, int]
    bad_boxes: int
    detection_s: float


class Worker:
    """A detector in this process."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._thread = ThreadPoolExecutor(1, "detector")

    def submit(self, jpeg: bytes) -> Future[Result]:
        return self._thread.submit(self._detect, jpeg)

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def _detect(self, jpeg: bytes) -> Result:
        start_s = time.monotonic()
        try:
            image = decode_picture(jpeg)
        except TandemError as error:
            raise BadPictureError(str(error)) from None
        found = self.detector.detect(image)
        # Dropping only those boxes would turn a broken detector into "nothing there".
        if not (np.isfinite(found.boxes).all() and np.isfinite(found.scores).all()):
            raise TandemError("it returned numbers that are not finite")
        left, top, right, bottom = found.boxes.T
        good = found[(right > left) & (bottom > top)].of_classes(CLASS_NAMES)
        size = image.shape[1], image.shape[0]
        return Result(good, size, len(found) - len(good), time.monotonic() - start_s)
