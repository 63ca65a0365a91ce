"""Feeds: one connection to a live source, as a run of pictures that ends or fails."""

import threading
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Protocol

from appliance.sources.health import LONGEST_I_FRAME_GAP_S
from appliance.sources.pictures import Picture
from appliance.sources.recording import DEFAULT_FPS, Timeline, read_recording
from appliance.sources.urls import parse_url
from common.errors import TandemError


class StoppedError(Exception):
    """Unwinds the capture thread when its source is closed."""


class Pulse:
    """The capture thread's sign of life, and the way to stop it."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.beat_s = time.monotonic()

    def beat(self) -> None:
        self.beat_s = time.monotonic()
        if self.stopping.is_set():
            raise StoppedError

    def sleep(self, seconds: float) -> None:
        until_s = time.monotonic() + seconds
        while (left_s := until_s - time.monotonic()) > 0:
            self.stopping.wait(min(left_s, 0.5))
            self.beat()


class Feed(Protocol):
    name: str  # safe to show
    can_freeze: bool  # whether one picture over and over is a fault

    def pictures(self, pulse: Pulse) -> Generator[Picture]:
        """Connect and yield pictures as they happen. A fault is a TandemError in plain words."""


class Metronome:
    """Holds each picture back until its time. After a stall it goes on without hurrying."""

    def __init__(self, pulse: Pulse) -> None:
        self._pulse = pulse
        self._start_s = -float("inf")

    def wait_until(self, time_s: float) -> None:
        now_s = time.monotonic()
        if now_s - (self._start_s + time_s) > 0.5:
            self._start_s = now_s - time_s
        self._pulse.sleep(self._start_s + time_s - now_s)


class RecordingFeed:
    """A file or folder, played in real time, over and over."""

    can_freeze = False

    def __init__(self, path: Path, fps: float | None) -> None:
        self.name = str(path)
        self._recording = read_recording(path, fps=fps if path.is_dir() else None)

    def pictures(self, pulse: Pulse) -> Generator[Picture]:
        metronome, timeline = Metronome(pulse), Timeline(self._recording.fps)
        played = True
        while played:
            played = False
            with closing(self._recording.pictures()) as pictures:
                for picture in pictures:
                    metronome.wait_until(timeline.place(picture.stamp_s))
                    played = True
                    yield picture


class StreamFeed:
    """RTSP or HTTP."""

    can_freeze = True

    def __init__(self, address: str) -> None:
        url = parse_url(address)
        self.name = url.name
        self._readings = deque(url.readings)

    def pictures(self, pulse: Pulse) -> Generator[Picture]:
        from appliance.sources import decoding

        def on_packet() -> None:
            pulse.beat()
            if time.monotonic() - pictured_s > LONGEST_I_FRAME_GAP_S:
                raise TandemError("it sends nothing that can be decoded")

        try:
            with decoding.open_video(self._readings[0]) as container:
                if container.format.name == "image2":
                    raise TandemError("it is a snapshot; use the camera's RTSP or MJPEG address")
                # A served file, or a playlist's segment, comes as fast as the network allows.
                paced = bool(container.duration) or container.format.name in ("hls", "dash")
                metronome = Metronome(pulse)
                timeline = Timeline(decoding.stated_fps(container) or DEFAULT_FPS)
                pictured_s = time.monotonic()
                for picture in decoding.decode(container, on_packet=on_packet):
                    if paced:
                        metronome.wait_until(timeline.place(picture.stamp_s))
                    pictured_s = time.monotonic()
                    yield picture
        except decoding.PasswordRefusedError:
            self._readings.rotate()
            raise
