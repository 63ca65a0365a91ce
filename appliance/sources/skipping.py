"""Reading chosen frames of a recording, and decoding as little else as the codec allows."""

from array import array
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import av
import numpy as np

from appliance.sources import decoding
from appliance.sources.recording import Recording, Timeline, read_recording
from common.boxes import Floats, Ints
from common.frames import Frame

MOST_REORDERING = 16  # frames, as H.264 and HEVC allow


class SkippingReader:
    """Gives frames by number, in rising order. They are numbered and timed as `Recording` does.

    Packets before the keyframe that a wanted frame builds on are not decoded, nor are frames that
    no other refers to. A source whose packets do not tell its frames apart is decoded in full.
    """

    def __init__(self, path: Path) -> None:
        self.recording = read_recording(path)
        self.decoded = 0
        self._stamps, self._keys, times_s = _index(self.recording)
        self.times_s: Floats = times_s
        self._wanted = 0
        self._frame: Frame | None = None
        self._frames = self._read()

    @property
    def fps(self) -> float:
        return self.recording.fps

    def __len__(self) -> int:
        return len(self.times_s)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.rewind()

    def rewind(self) -> None:
        """Let go of the file. The next frame may then be any."""
        self._frames.close()
        self._frame, self._frames = None, self._read()

    def frame(self, number: int) -> Frame | None:
        """Frame `number`, or the first after it that is not damaged. None past the end."""
        self._wanted = number
        while self._frame is None or self._frame.number < number:
            self._frame = next(self._frames, None)
            if self._frame is None:
                break
        return self._frame

    def _read(self) -> Generator[Frame]:
        if not len(self._stamps):
            for frame in self.recording:
                self.decoded += 1
                yield frame
            return
        converter = decoding.Converter()
        with closing(self._decode()) as decoded:
            for each in decoded:
                self.decoded += 1
                place = int(np.searchsorted(self._stamps, each.pts or 0))
                if self._wanted - 1 <= place < len(self):
                    picture = converter.picture(each)
                    yield Frame(place + 1, float(self.times_s[place]), picture.grey, picture.colour)

    def _decode(self) -> Generator[av.VideoFrame]:
        with decoding.open_video(self.recording.path) as container:
            decoder = decoding.prepared_decoder(container)
            jumping = False
            for position, packet in enumerate(_video_packets(container)):
                stamp = self._stamps[min(self._wanted, len(self)) - 1]
                key = int(np.searchsorted(self._keys[:, 0], stamp, "right")) - 1
                if key >= 0 and position < self._keys[key, 1]:
                    jumping = True
                    continue
                if jumping:
                    decoder.flush_buffers()
                    jumping = False
                decoder.skip_frame = "NONREF" if (packet.pts or 0) < stamp else "DEFAULT"
                with suppress(av.FFmpegError):
                    yield from decoder.decode(packet)
            with suppress(av.FFmpegError):
                yield from decoder.decode(None)


def _video_packets(container: av.container.InputContainer) -> "Generator[av.Packet[Any]]":
    with suppress(av.InvalidDataError, av.EOFError):  # cut short
        yield from (packet for packet in container.demux(video=0) if packet.size)


def _index(recording: Recording) -> tuple[Ints, Ints, Floats]:
    """Each frame's timestamp, each keyframe's timestamp and packet, and each frame's time."""
    stamps, keys, unit_s = _stamps(recording.path) if recording.path.is_file() else ([], [], 0)
    order = np.argsort(stamps, kind="stable")
    ordered = np.asarray(stamps, np.int64)[order]
    shuffled = np.abs(order - np.arange(len(order))) > MOST_REORDERING
    if not len(ordered) or shuffled.any() or not np.diff(ordered).all():
        times_s = np.fromiter((frame.time_s for frame in recording), float)
        return ordered[:0], ordered[:0], times_s
    timeline = Timeline(recording.fps)
    times_s = np.fromiter((timeline.place(int(stamp) * unit_s) for stamp in ordered), float)
    return ordered, np.asarray(keys, np.int64).reshape(-1, 2), times_s.round(9)


def _stamps(path: Path) -> tuple["array[int]", "array[int]", float]:
    stamps, keys = array("q"), array("q")
    with decoding.open_video(path) as container:
        stream = container.streams.video[0]
        # AVI and bare streams store no presentation times. FFmpeg's guesses cannot be trusted.
        guessed = container.format.name == "avi" and stream.codec_context.has_b_frames
        for position, packet in enumerate(_video_packets(container)):
            if packet.pts is None or guessed:
                return array("q"), keys, 0
            if packet.is_keyframe:
                keys.extend((packet.pts, position))
            # What a cut file holds before its first keyframe cannot be decoded.
            if keys and packet.pts >= keys[0] and not packet.is_discard:
                stamps.append(packet.pts)
        return stamps, keys, float(stream.time_base or 0)
