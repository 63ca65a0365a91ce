"""Labelled footage held as thumbnails, and scenes cut from it, for training and evaluation."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from appliance.fastforward.change import thumbnail
from appliance.sources.skipping import SkippingReader
from common.boxes import Floats, Image, Ints, Mask
from common.classes import DEFAULT_CLASSES, class_ids
from common.errors import TandemError
from common.frames import Frame
from lab.clips import to_and_fro
from lab.fastforward.coverage import runs
from lab.fastforward.intervals import read_intervals
from lab.fastforward.moving import moving_objects
from lab.fastforward.summarize import Progress, camera_names
from models.embedding import Embedding

MAX_FRAMES = 200_000  # of one video: 7 GB of thumbnails, in a temporary file
IMPORTANT_SHARE = 0.15  # of a constructed scene
EVENT_S = (5.0, 10.0)
MARGIN_S = 1.5  # a detector misses what is only partly in view, so a quiet stretch's ends are cut


@dataclass(frozen=True)
class Clip:
    """Footage played in some order. It is a `View` that can be read at random."""

    fps: float
    pictures: Image
    labels: Mask  # of the footage
    embeddings: Floats | None
    order: Ints  # each frame's index in the footage
    retouch: Callable[[Image], Image] = np.asarray
    times_s: Floats = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "times_s", np.arange(len(self.order)) / self.fps)

    @property
    def important(self) -> Mask:
        return self.labels[self.order]

    def frame(self, number: int) -> "ClipFrame":
        index = self.order[number - 1]
        picture = self.retouch(self.pictures[index])
        embedding = None if self.embeddings is None else self.embeddings[index]
        return ClipFrame(number, (number - 1) / self.fps, picture[..., 1], picture.copy, embedding)


@dataclass(frozen=True)
class ClipFrame(Frame):
    embedding: Floats | None  # of the full picture, which the thumbnail could not give


def stored_embedding(frame: Frame) -> Floats:
    assert isinstance(frame, ClipFrame)
    assert frame.embedding is not None
    return frame.embedding


Scene = dict[str, Clip]


def load_scene(
    videos: Sequence[Path],
    *,
    intervals: Path | None = None,
    classes: Sequence[str] = DEFAULT_CLASSES,
    detector: str = "detr",
    detector_kind: str | None = None,
    embedding: Embedding | None = None,
    crops: int = 1,
    progress: Progress = lambda *_: None,
) -> Scene:
    """Read and label videos. `crops` cuts each into that many views, each half over the next."""
    names, ids = camera_names(videos), class_ids(classes)
    readers = [SkippingReader(video) for video in videos]
    if too_long := [reader for reader in readers if len(reader) > MAX_FRAMES]:
        raise TandemError(f"{too_long[0].recording.path} is over the limit of {MAX_FRAMES} frames")
    listed = intervals and read_intervals(intervals, names, [each.times_s for each in readers])
    scene = {}
    for index, (name, reader) in enumerate(zip(names, readers, strict=True)):
        progress("Labelling", index / len(names))
        step, boxes = (1, []) if listed else moving_objects(reader, ids, detector, detector_kind)
        nearest = np.minimum((np.arange(len(reader)) + step // 2) // step, len(boxes) - 1)
        for crop in range(crops):
            width = next(iter(reader.recording)).size[0]
            left, right = crop * width // (crops + 1), (crop + 2) * width // (crops + 1)
            inside = np.array([_any_between(each, left, right) for each in boxes], bool)
            labels = listed[index] if listed else inside[nearest]
            label = name if crops == 1 else f"{name} {crop + 1}"
            scene[label] = _load_clip(reader, slice(left, right), labels, embedding)
    progress("Labelling", 1)
    return scene


def _any_between(boxes: Floats, left: int, right: int) -> bool:
    centres = (boxes[:, 0] + boxes[:, 2]) / 2
    return bool(((centres >= left) & (centres <= right)).any())


def _load_clip(
    reader: SkippingReader, columns: slice, labels: Mask, embedding: Embedding | None
) -> Clip:
    embeddings, size = [], None
    with reader, tempfile.TemporaryFile() as file:
        for number in range(1, len(reader) + 1):
            if (frame := reader.frame(number)) is None:
                break
            picture = np.ascontiguousarray(frame.colour()[:, columns])
            small = thumbnail(picture)
            size = size or (small.shape[1], small.shape[0])
            file.write(cv2.resize(small, size).tobytes())
            if embedding:
                embeddings.append(embedding.embed(picture))
        if size is None:
            raise TandemError(f"cannot read {reader.recording.path}: no picture can be decoded")
        file.flush()
        pictures = np.memmap(file, np.uint8, "r").reshape(-1, size[1], size[0], 3)
    vectors = np.array(embeddings) if embedding else None
    return Clip(reader.fps, pictures, labels, vectors, np.arange(len(pictures)))


def important_anywhere(scene: Scene) -> Mask:
    if len({round(clip.fps, 1) for clip in scene.values()}) > 1:
        raise TandemError("views that are compared frame by frame must have one frame rate")
    length = min(len(clip.order) for clip in scene.values())
    anywhere: Mask = np.any([clip.important[:length] for clip in scene.values()], axis=0)
    return anywhere


def construct_sparse(
    scene: Scene, events: int, rng: np.random.Generator, least_s: float = EVENT_S[0]
) -> Scene | None:
    """Real events cut between loops of frames that are empty in every view, if there are both."""
    fps = next(iter(scene.values())).fps
    important = important_anywhere(scene)
    busy = [(start, stop) for start, stop in runs(important) if stop - start >= least_s * fps]
    empty = [
        (start + margin, stop - margin)
        for start, stop in runs(~important)
        if stop - start >= 2 * fps and (margin := min(round(MARGIN_S * fps), (stop - start) // 3))
    ]
    if not busy or not empty:
        return None

    def pick(spans: list[tuple[int, int]]) -> tuple[int, int]:
        lengths = np.diff(spans).ravel()
        return spans[rng.choice(len(spans), p=lengths / lengths.sum())]

    def quiet(share: float) -> Ints:
        frames = np.mean(EVENT_S) * fps * (1 / IMPORTANT_SHARE - 1) * share * rng.uniform(0.4, 1.6)
        return np.array(to_and_fro(range(*pick(empty)), round(frames)), np.int64)

    pieces = [quiet(0.5)]
    for event in range(events, 0, -1):
        start, stop = pick(busy)
        length = min(round(rng.uniform(*EVENT_S) * fps), stop - start)
        first = rng.integers(start, stop - length + 1)
        pieces += [np.arange(first, first + length), quiet(1 if event > 1 else 0.5)]
    order = np.concatenate(pieces)
    return {name: replace(clip, order=clip.order[order]) for name, clip in scene.items()}
