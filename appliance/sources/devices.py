"""Cameras on the machine itself: USB through OpenCV, and the Pi's own through rpicam-vid."""

import os
import re
import select
import shutil
import subprocess
import time
from collections.abc import Generator
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

import cv2
import numpy as np

from appliance.sources.feeds import Pulse
from appliance.sources.pictures import Picture
from common.boxes import Image
from common.errors import TandemError

DEFAULT_SIZE = "1280x720"
PICAMERA_FPS = 30.0
PICAMERA_TIMEOUT_S = 8.0  # after a sensor timeout rpicam-vid retries for ever, in silence

_OPTION_FORMS = {
    "size": (r"[1-9]\d{1,3}x[1-9]\d{1,3}", "1280x720"),
    "mode": (r"\d+:\d+(:\d+(:[pu])?)?", "2304:1296"),
    "camera": (r"\d", "1"),
}


class UsbFeed:
    """`usb:0`, `/dev/video0` or `/dev/v4l/by-id/...`, with an optional `?size=640x480`."""

    can_freeze = True

    def __init__(self, address: str) -> None:
        self.name = address
        device = address.partition("?")[0]
        if not device.startswith("/dev/"):
            if not device[4:].isdecimal():
                raise TandemError(f"cannot read {address}: a USB camera has a number, as in usb:0")
            device = f"/dev/video{int(device[4:])}"
        self._device = Path(device)
        self._size = _size(_options(address, "size"))

    def pictures(self, pulse: Pulse) -> Generator[Picture]:
        if not self._device.exists():
            raise TandemError(f"there is no {self._device}; is the camera plugged in?")
        if not os.access(self._device, os.R_OK | os.W_OK):
            raise TandemError(f"no permission for {self._device}; add the user to the video group")
        # OpenCV would print warnings of its own at every attempt.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        capture = cv2.VideoCapture(str(self._device), cv2.CAP_V4L2)
        try:
            if not capture.isOpened():
                raise TandemError("it is busy, or is not a camera")
            # Uncompressed 720p fills USB 2 at about 10 frames a second.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])
            while (image := capture.read()[1]) is not None:
                yield Picture.from_bgr(np.asarray(image, np.uint8))
            raise TandemError("it gives no pictures (a ribbon-cable camera's address is picamera)")
        finally:
            capture.release()


class PiCameraFeed:
    """`picamera`, or with options: `picamera?size=1920x1080&mode=2304:1296&camera=1`."""

    can_freeze = True

    def __init__(self, address: str, fps: float | None) -> None:
        self.name = address
        options = _options(address, "size", "mode", "camera")
        self._width, self._height = _size(options)
        # At other widths rpicam-vid pads each row, by an amount that depends on the model of Pi.
        if self._width % 128 or self._height % 2:
            raise TandemError(
                f"cannot read {address}: the width must be a multiple of 128 and the height even"
            )
        program = shutil.which("rpicam-vid")
        if program is None:
            raise TandemError(f"cannot read {address}: rpicam-vid is missing; install rpicam-apps")
        self._command = [
            *(program, "--timeout", "0", "--nopreview", "--codec", "yuv420", "--flush"),
            *("--width", str(self._width), "--height", str(self._height)),
            *("--framerate", f"{fps or PICAMERA_FPS:g}", "--output", "-"),
        ]
        for option in ("mode", "camera"):
            if option in options:
                self._command += [f"--{option}", options[option]]

    def pictures(self, pulse: Pulse) -> Generator[Picture]:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            self._command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
        ) as child:
            assert child.stdout is not None
            assert child.stderr is not None
            try:
                yield from self._read(child.stdout.fileno(), child.stderr.fileno(), pulse)
            finally:
                child.kill()

    def _read(self, video: int, messages: int, pulse: Pulse) -> Generator[Picture]:
        pipes, said = [video, messages], b""
        buffer, filled = np.empty(self._width * self._height * 3 // 2, np.uint8), 0
        pictured_s = time.monotonic()
        while pipes and time.monotonic() - pictured_s < PICAMERA_TIMEOUT_S:
            pulse.beat()
            for pipe in select.select(pipes, [], [], 0.25)[0]:
                if pipe == messages:
                    count = len(text := os.read(pipe, 4096))
                    said = (said + text)[-4096:]
                else:
                    filled += (count := os.readv(pipe, [buffer[filled:].data]))
                if count == 0:
                    pipes.remove(pipe)
            if filled == len(buffer):
                grey = buffer[: self._width * self._height].reshape(self._height, self._width)
                yield Picture(grey, partial(_yuv420_to_bgr, buffer, self._width, self._height))
                buffer, filled, pictured_s = np.empty_like(buffer), 0, time.monotonic()
        errors = re.findall(r"ERROR:? *(.*)", said.decode(errors="replace"))
        detail = f": {errors[-1].strip('* ')}" if errors else ""
        raise TandemError(f"rpicam-vid {'gives no pictures' if pipes else 'stopped'}{detail}")


def _yuv420_to_bgr(buffer: Image, width: int, height: int) -> Image:
    """rpicam-vid uses Rec. 709 for high definition, and OpenCV's conversion knows only 601."""
    red, blue = (0.2126, 0.0722) if width >= 1280 or height >= 720 else (0.299, 0.114)
    to_blue, to_red = np.array([1, 2 - 2 * blue, 0]), np.array([1, 0, 2 - 2 * red])
    to_green = (np.array([1, 0, 0]) - red * to_red - blue * to_blue) / (1 - red - blue)
    gains = np.stack([to_blue, to_green, to_red]) * [255 / 219, 255 / 224, 255 / 224]
    luma, chroma = np.split(buffer, [width * height])
    full_chroma = [cv2.resize(half, (width, height)) for half in chroma.reshape(2, height // 2, -1)]
    planes = cv2.merge([luma.reshape(height, width), *full_chroma])
    matrix = np.column_stack([gains, -gains @ [16, 128, 128]])
    return np.asarray(cv2.transform(planes, matrix), np.uint8)


def _options(address: str, *allowed: str) -> dict[str, str]:
    options = dict(parse_qsl(address.partition("?")[2].lower(), keep_blank_values=True))
    for option, value in options.items():
        if option not in allowed:
            raise TandemError(f"cannot read {address}: its options are {', '.join(allowed)}")
        form, example = _OPTION_FORMS[option]
        if not re.fullmatch(form, value):
            raise TandemError(f"cannot read {address}: write the {option} as {option}={example}")
    return {option: value.upper() for option, value in options.items()}


def _size(options: dict[str, str]) -> tuple[int, int]:
    width, height = options.get("size", DEFAULT_SIZE).lower().split("x")
    return int(width), int(height)
