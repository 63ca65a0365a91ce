"""Judging a live source and reporting on it. Nothing here reads a clock."""

import logging
import zlib
from collections import deque

import cv2
import numpy as np

from common.allowance import Allowance
from common.boxes import Image

FROZEN_S = 6.0
LONGEST_I_FRAME_GAP_S = 20.0
LOG_BURST_LINES = 10
LOG_LINES_PER_S = 1 / 600

log = logging.getLogger(__name__)


class ChangeLog:
    """One line for each change of health, within a budget. The latest state is never lost."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._allowance = Allowance(LOG_LINES_PER_S, LOG_BURST_LINES)
        self._problem: str | None = None
        self._unlogged = 0

    def note(self, problem: str | None, now_s: float) -> None:
        self._unlogged += problem != self._problem
        self._problem = problem
        if self._unlogged and self._allowance.take(now_s):
            level = logging.WARNING if problem else logging.INFO
            skipped = f" (after {self._unlogged - 1} changes not logged)" * (self._unlogged > 1)
            log.log(level, "%s: %s%s", self._name, problem or "working again", skipped)
            self._unlogged = 0


class FreezeWatch:
    """Tells a frozen stream from a still scene.

    A sensor's noise makes even an empty yard give pictures that were never seen before, at least
    at each I-frame. One picture, encoded again and again, comes out as the same few, bit for bit,
    or else differs by less than any sensor's noise as the encoder polishes it.
    A camera whose I-frames turn out to be far apart is given that much longer from then on.
    """

    _SAMPLE_STEP = 3  # odd, so the samples fall on every part of the codec's blocks
    _CODEC_ERROR = 32  # grey levels; a larger change is the scene's
    _POLISH = 0.25  # grey levels, on average
    _POLISH_PER_DETAIL = 0.05  # a dark or blank picture shows little noise, and needs no polish
    _REMEMBERED = 512

    def __init__(self) -> None:
        self._scene: Image = np.empty((0, 0), np.uint8)
        self._news = self._scene
        self._tolerance = 0.0
        self._seen: deque[int] = deque(maxlen=self._REMEMBERED)
        self._news_s = 0.0
        self._patience_s = FROZEN_S

    def frozen_s(self, grey: Image, now_s: float) -> float:
        """For how long the stream has counted as frozen; 0 if it does not."""
        sample = np.ascontiguousarray(grey[:: self._SAMPLE_STEP, :: self._SAMPLE_STEP])
        if (
            sample.shape != self._scene.shape
            or cv2.norm(sample, self._scene, cv2.NORM_INF) > self._CODEC_ERROR
        ):
            self._scene, self._news, self._news_s = sample, sample, now_s
            detail = _distance(sample[1:], sample[:-1])
            self._tolerance = min(self._POLISH, self._POLISH_PER_DETAIL * detail)
            self._seen.clear()  # or a looping clip would be nothing new
        if (checksum := zlib.crc32(sample.data)) not in self._seen:
            self._seen.append(checksum)
            if (distance := _distance(sample, self._news)) > self._tolerance:
                gap_s = now_s - self._news_s
                # An I-frame comes with a jump, whereas polish creeps over the tolerance.
                if distance > 2 * self._tolerance and gap_s <= LONGEST_I_FRAME_GAP_S:
                    self._patience_s = max(self._patience_s, gap_s + 1)
                self._news, self._news_s = sample, now_s
        return max(now_s - self._news_s - self._patience_s, 0)


def _distance(one: Image, other: Image) -> float:
    """The mean difference, in grey levels."""
    return cv2.norm(one, other, cv2.NORM_L1) / one.size if one.size else 0
