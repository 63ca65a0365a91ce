"""Training footage: small grey frames, with the detector's output in place of labels."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from appliance.sources import read_recording
from appliance.tracking.stills import shrunk
from common.boxes import Detections, Image, areas
from common.errors import TandemError
from common.frames import Frame
from common.progress import progress

# The tracker measures flow about this often, so more frames would add detector time and no news.
_USEFUL_FPS = 12.5
_PIXELS = 130_000
_RUN_FRAMES = 375
_LEAST_FRAMES = 20


@dataclass(frozen=True)
class Footage:
    """Consecutive pictures of one scene."""

    pictures: list[Image]
    detections: list[Detections]
    interval_s: float


def load_footage(
    video: Path, detect: Callable[[Frame], Detections], classes: Collection[int], most_frames: int
) -> list[Footage]:
    """All of a short video, or runs of half a minute spread evenly over a long one."""
    recording = read_recording(video)
    stride = max(1, round(recording.fps / _USEFUL_FPS))
    length = (recording.frame_count or sum(1 for _ in recording)) // stride
    run = min(_RUN_FRAMES, most_frames) if length > most_frames else math.inf
    period = math.ceil(length / (most_frames // run)) if length > most_frames else math.inf
    runs: list[Footage] = []
    for frame in progress(recording, f"Detecting in {video.name}", recording.frame_count):
        index, skipped = divmod(frame.number - 1, stride)
        if skipped or index % period >= run:
            continue
        step = math.ceil(math.sqrt(frame.grey.size / _PIXELS))
        picture = shrunk(frame.grey, step).copy()
        if index % period == 0 or picture.shape != runs[-1].pictures[0].shape:
            runs.append(Footage([], [], stride / recording.fps))
        runs[-1].pictures.append(picture)
        runs[-1].detections.append(detect(frame).of_classes(classes).scaled(1 / step, 1 / step))
    if runs := [footage for footage in runs if len(footage.pictures) >= _LEAST_FRAMES]:
        return runs
    raise TandemError(
        f"{video} is too short to learn from: it needs {_LEAST_FRAMES * stride} frames"
    )


def variation(
    footage: Footage, frames: int, rng: np.random.Generator
) -> Iterator[tuple[Frame, Detections]]:
    """The scene as another camera might see it: cropped, perhaps panning, at another rate."""
    height, width = footage.pictures[0].shape
    whole = np.array([width, height])
    size = np.ceil(whole * np.minimum(rng.uniform(0.45, 1.3, 2), 1)).astype(int)
    phase, pan_hz = rng.uniform(0, 2 * math.pi, 2), rng.uniform(0, 0.2, 2) * (rng.random() < 0.15)
    stride = int(rng.choice([1, 1, 1, 1, 2, 4]))
    interval_s = footage.interval_s * stride * 2 ** rng.uniform(-1, 1.3)
    for number, index in enumerate(_wander(len(footage.pictures), stride, frames, rng), 1):
        time_s = number * interval_s
        corner = ((whole - size) * (1 + np.sin(phase + 2 * math.pi * pan_hz * time_s)) / 2).astype(
            int
        )
        (left, top), (right, bottom) = corner, corner + size
        grey = footage.pictures[index][top:bottom, left:right]
        found = footage.detections[index]
        boxes = found.boxes - np.tile(corner, 2)
        inside = np.clip(boxes, 0, np.tile(size, 2)).astype(np.float32)
        visible = replace(found, boxes=inside)[areas(inside) > 0.3 * areas(boxes)]
        yield Frame(number, time_s, grey, grey.copy), visible


def _wander(length: int, stride: int, frames: int, rng: np.random.Generator) -> Iterator[int]:
    """Play forwards or backwards, turning at the ends. Real sites are quiet, so pause at times."""
    position, pause = int(rng.integers(2 * length - 2)), 0
    pauses = rng.random() < 0.3
    for _ in range(frames):
        if pauses and not pause and rng.random() < 0.02:
            pause = int(rng.integers(20, 200))
        position, pause = position + stride * (not pause), max(pause - 1, 0)
        yield length - 1 - abs(position % (2 * length - 2) - (length - 1))
