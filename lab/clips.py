"""Clips held in memory, grey, with detections and labels, for running many times over."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from appliance.sources import read_recording
from common.boxes import Detections
from common.classes import DEFAULT_CLASSES, class_ids
from common.errors import TandemError
from common.frames import Frame
from common.progress import progress
from lab.labels import Labels, read_detections, read_labels

MAX_BYTES = 4 << 30


@dataclass(frozen=True)
class Clip:
    name: str
    fps: float
    frames: list[Frame]
    detections: dict[int, Detections]
    labels: Labels

    @property
    def duration_s(self) -> float:
        return len(self.frames) / self.fps

    def edited(self, numbers: Sequence[int], fps: float) -> Self:
        """A clip of these frames, in this order, at this rate."""
        places = list(enumerate(numbers, 1))
        truth = self.labels.frames
        return replace(
            self,
            fps=fps,
            frames=[replace(self.frames[n - 1], number=i, time_s=(i - 1) / fps) for i, n in places],
            detections={i: self.detections[n] for i, n in places if n in self.detections},
            labels=replace(self.labels, frames={i: truth[n] for i, n in places if n in truth}),
        )

    def thinned(self, fps: float) -> Self:
        """The same scene from a camera of about this rate, or of its own if that is lower."""
        stride = max(1, round(self.fps / fps))
        return self.edited(range(1, len(self.frames) + 1, stride), self.fps / stride)


def to_and_fro(numbers: Sequence[int], length: int, start: int = 0) -> list[int]:
    """These frames forwards, backwards and so on, which makes footage longer without a cut."""
    there_and_back = [*numbers, *numbers[-2:0:-1]]
    return [there_and_back[i % len(there_and_back)] for i in range(start, start + length)]


def labelled_folders(root: Path) -> list[Path]:
    """`root` itself or its folders, where they hold video.mp4, gt.txt and det.txt."""
    if folders := sorted(
        path.parent for glob in ("gt.txt", "*/gt.txt") for path in root.glob(glob)
    ):
        return folders
    raise TandemError(f"{root} holds no folder with video.mp4, gt.txt and det.txt")


def labels_in(folder: Path) -> Labels:
    ignore = folder / "ignore.txt"
    return read_labels(folder / "gt.txt", ignore if ignore.exists() else None)


def labelled_classes(folder: Path) -> set[int]:
    """The classes that the labels cover, which are those in det.txt."""
    answers = read_detections(folder / "det.txt").values()
    return {kind for answer in answers for kind in answer.classes.tolist()}


def load_labelled(folder: Path) -> Clip:
    recording = read_recording(folder / "video.mp4")
    detections = read_detections(folder / "det.txt")
    frames = _in_memory(recording, folder)
    return Clip(folder.resolve().name, recording.fps, frames, detections, labels_in(folder))


def load_model_labelled(video: Path, detect: Callable[[Frame], Detections]) -> Clip:
    """A clip whose labels are the detector's sure boxes, of people and road vehicles."""
    recording = read_recording(video)
    frames = _in_memory(recording, video)
    wanted = class_ids(DEFAULT_CLASSES)
    detections = {
        frame.number: detect(frame).of_classes(wanted)
        for frame in progress(recording, f"Detecting in {video.name}", len(frames))
    }
    truth = {
        number: np.pad(found.sure().boxes, [(0, 0), (0, 2)], constant_values=1)
        for number, found in detections.items()
    }
    return Clip(video.stem, recording.fps, frames, detections, Labels(truth))


def _in_memory(frames: Iterable[Frame], source: Path) -> list[Frame]:
    kept: list[Frame] = []
    for frame in frames:
        if (len(kept) + 1) * frame.grey.size > MAX_BYTES:
            raise TandemError(f"{source} is too long: its grey frames exceed {MAX_BYTES >> 30} GiB")
        grey = frame.grey.copy()
        kept.append(replace(frame, grey=grey, colour=grey.copy))
    return kept
