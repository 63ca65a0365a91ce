"""Detectors side by side on labelled clips, against float32 DETR at its model card's size."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from appliance.sources import read_recording
from common.boxes import Image
from lab.clips import labelled_classes, labelled_folders, labels_in
from lab.scoring import Score, score_frame
from models.detectors import Detector
from models.detectors.detr import Detr
from models.networks import DETR, FLOAT_BITS
from models.pictures import coco_size
from models.runtime import open_session


@dataclass
class Result:
    """One detector's scores for each clip, and its time for each frame, resizing included."""

    detector: Detector
    hurried: bool = False
    scores: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    times_ms: list[float] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.detector.name}, hurried" if self.hurried else self.detector.name

    @property
    def accuracy(self) -> float:
        return statistics.mean(score.accuracy for score in self.scores.values())

    @property
    def median_ms(self) -> float:
        return statistics.median(self.times_ms)


def load_baseline(threads: int | None) -> Detector:
    session = open_session(DETR.file(FLOAT_BITS), threads=threads, gpu=True)
    return Detr("float32 detr, card size", session, coco_size)


def spread_frames(video: Path, count: int) -> Iterator[tuple[int, Image]]:
    """The number and picture of the middle frame in each of `count` equal parts of a recording."""
    recording = read_recording(video)
    length = recording.frame_count or sum(1 for _ in recording)
    wanted = set(((np.arange(count) + 0.5) * length / count + 1).astype(int).tolist())
    return ((frame.number, frame.colour()) for frame in recording if frame.number in wanted)


def compare(results: Sequence[Result], folder: Path, frames: int) -> None:
    """Fill `results`. Their detectors take turns, so a busy machine slows them all alike."""
    for clip in labelled_folders(folder):
        labels, classes = labels_in(clip), labelled_classes(clip)
        for number, image in spread_frames(clip / "video.mp4", frames):
            for result in results:
                start_s = time.perf_counter()
                found = result.detector.detect(image, result.hurried)
                result.times_ms.append((time.perf_counter() - start_s) * 1000)
                shown = found.sure().of_classes(classes).boxes
                result.scores[clip.resolve().name] += score_frame(shown, labels, number)
