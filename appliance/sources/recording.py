"""Recordings: a video file or a folder of images, read as fast as the reader likes."""

import math
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from appliance.sources.pictures import Picture
from common.errors import TandemError
from common.frames import Frame

DEFAULT_FPS = 25.0
MAX_FPS = 1000.0
MAX_GAP_S = 10.0  # a longer step between two timestamps is a jump of the clock
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


class Timeline:
    """Turns timestamps that may be missing, restart or jump into times that rise from 0."""

    def __init__(self, fps: float) -> None:
        self._step_s = 1 / fps
        self._time_s: float | None = None
        self._stamp_s: float | None = None

    def place(self, stamp_s: float | None) -> float:
        step_s = self._step_s
        if stamp_s is not None and self._stamp_s is not None:
            claimed_s = stamp_s - self._stamp_s
            if 1e-6 < claimed_s <= MAX_GAP_S:
                step_s = claimed_s
        self._stamp_s = stamp_s
        self._time_s = 0.0 if self._time_s is None else self._time_s + step_s
        return self._time_s


@dataclass(frozen=True)
class Recording:
    """Frames that can be read any number of times, each time from the start."""

    path: Path
    fps: float
    frame_count: int | None  # as the file states it: a damaged one yields fewer
    pictures: Callable[[], Generator[Picture]]
    stamped: bool = False  # whether the pictures' own timestamps count, or only `fps`

    def __iter__(self) -> Iterator[Frame]:
        timeline = Timeline(self.fps)
        with _naming(self.path), closing(self.pictures()) as pictures:
            for index, picture in enumerate(pictures):
                time_s = timeline.place(picture.stamp_s) if self.stamped else index / self.fps
                # Rounded, so that a sum of steps lands exactly where `index / fps` would.
                yield Frame(index + 1, round(time_s, 9), picture.grey, picture.colour)


def read_recording(path: Path, *, fps: float | None = None) -> Recording:
    """Open a video file or a folder of images. `fps` replaces the source's own timing."""
    check_fps(fps)
    with _naming(path):
        recording = _read_folder(path, fps) if path.is_dir() else _read_file(path, fps)
        with closing(recording.pictures()) as pictures:
            if next(pictures, None) is None:
                raise TandemError("no picture in it can be decoded")
    return recording


def check_fps(fps: float | None) -> None:
    if fps is not None and not 0 < fps <= MAX_FPS:
        raise TandemError(f"fps must be over 0 and at most {MAX_FPS:g}, not {fps:g}")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except TandemError as error:
        raise TandemError(f"cannot read {path}: {error}") from None
    except OSError as error:
        raise TandemError(f"cannot read {path}: {str(error.strerror).lower()}") from None


def _read_file(path: Path, fps: float | None) -> Recording:
    from appliance.sources import decoding  # only now: PyAV costs memory that a Pi camera can keep

    def pictures() -> Generator[Picture]:
        with decoding.open_video(path) as container:
            yield from decoding.decode(container)

    with decoding.open_video(path) as container:
        rate = fps or decoding.stated_fps(container) or math.inf
        frame_count = container.streams.video[0].frames or None
    rate = rate if rate <= MAX_FPS else DEFAULT_FPS
    return Recording(path, rate, frame_count, pictures, stamped=fps is None)


def _read_folder(folder: Path, fps: float | None) -> Recording:
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "." and file.is_file()
    ]
    if not files:
        raise TandemError(f"it holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    files.sort(key=_natural_order)

    def pictures() -> Generator[Picture]:
        for file in files:
            encoded = np.fromfile(file, np.uint8)
            image = cv2.imdecode(encoded, cv2.IMREAD_COLOR) if encoded.size else None
            if image is not None:
                yield Picture.from_bgr(np.asarray(image, np.uint8))

    return Recording(folder, fps or DEFAULT_FPS, len(files), pictures)


def _natural_order(file: Path) -> tuple[list[str | int], str]:
    """Sorts 2.jpg before 10.jpg."""
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], file.name
