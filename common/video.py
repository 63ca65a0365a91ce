"""Writing video that browsers can play."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc, VideoReformatter

from common.boxes import Image
from common.errors import TandemError
from common.files import replacing

_BT709 = 1  # FFmpeg's AVCOL_SPC_BT709, which PyAV does not name


class VideoWriter:
    """H.264 in MP4. The file appears, whole, only when the `with` block ends without an error.

    The first picture sets the size, and an odd side gains one pixel, as yuv420p requires.
    """

    def __init__(self, path: Path, fps: float) -> None:
        if not 0.001 <= fps <= 1000:
            raise TandemError(f"cannot write {path}: fps must be from 0.001 to 1000, not {fps:g}")
        self._path = Path(path)
        self._rate = Fraction(fps).limit_denominator(1001)
        self._reformatter = VideoReformatter()
        self._size = (0, 0)
        self._written = 0

    def __enter__(self) -> Self:
        with self._explaining(), ExitStack() as stack:
            partial = stack.enter_context(replacing(self._path))
            self._container = av.open(
                partial, "w", format="mp4", container_options={"movflags": "+faststart"}
            )
            stack.push(self._finish)
            self._stream = self._container.add_stream(
                "libx264", self._rate, options={"preset": "veryfast", "crf": "20"}
            )
            self._opened = stack.pop_all()
        return self

    def write(self, image: Image) -> None:
        """Add one BGR picture. One of another size than the first is letterboxed."""
        if not self._written:
            self._start(image.shape[1], image.shape[0])
        image = _letterboxed(image, *self._size)
        if any(side % 2 for side in self._size):
            image = np.pad(image, [(0, side % 2) for side in image.shape[:2]] + [(0, 0)], "edge")
        with self._explaining():
            frame = self._reformatter.reformat(
                av.VideoFrame.from_ndarray(image, "bgr24"),
                format="yuv420p",
                dst_colorspace="itu709",
                dst_color_range=ColorRange.MPEG,
                interpolation="AREA",
            )
            frame.pts, frame.time_base = self._written, 1 / self._rate
            self._container.mux(self._stream.encode(frame))
        self._written += 1

    def __exit__(self, *error: Any) -> None:
        with self._explaining():
            self._opened.__exit__(*error)

    def _finish(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                if not self._written:
                    raise TandemError(f"cannot write {self._path}: there were no pictures")
                self._container.mux(self._stream.encode(None))
                self._container.close()
        finally:
            with suppress(av.FFmpegError):
                self._container.close()

    def _start(self, width: int, height: int) -> None:
        self._size = (width, height)
        encoder = self._stream.codec_context
        encoder.width, encoder.height = width + width % 2, height + height % 2
        encoder.pix_fmt = "yuv420p"
        # Untagged, players guess the colour matrix from the size.
        encoder.colorspace, encoder.color_range = _BT709, ColorRange.MPEG
        encoder.color_primaries, encoder.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            reason = str(error.strerror).lower()
            raise TandemError(f"cannot write {self._path}: {reason}") from error


def _letterboxed(image: Image, width: int, height: int) -> Image:
    if image.shape[:2] == (height, width):
        return image
    scale = min(width / image.shape[1], height / image.shape[0])
    rows, columns = (max(round(side * scale), 1) for side in image.shape[:2])
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    fitted = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    canvas[top : top + rows, left : left + columns] = fitted
    return canvas
