"""Changing a camera's source and rate.

An address may hold a password, so it travels once, straight to the camera, and is kept only there.
"""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from common.messages.codec import CameraMessage
from common.topics import Topic

# Streams and capture devices. Whoever can reach the dashboard must not get to name a file.
_STREAM = r"(?i:rtsps?|https?)://.+"
_DEVICE = r"(usb:\d+|/dev/video\d+|/dev/v4l/by-(id|path)/\w[\w.:+-]*|picamera)"
_DEVICE_OPTIONS = r"(\?((size|mode|camera)=[\dx:pu]+&?)+)?"


def _no_file(address: str) -> str:
    address = address.strip()
    if not (
        address.isprintable() and re.fullmatch(f"{_STREAM}|{_DEVICE}{_DEVICE_OPTIONS}", address)
    ):
        raise ValueError(
            "give a stream (rtsp://, rtsps://, http:// or https://) or a device (usb:0, "
            "/dev/video0, picamera); a file can be set only in the camera's own settings"
        )
    return address


Address = Annotated[str, Field(max_length=1024), AfterValidator(_no_file)]
Rate = Annotated[float, Field(ge=0.25, le=240)]


class ChangeSource(CameraMessage):
    """A camera acts on each `request` once, so it may be repeated until the status shows it."""

    topic = Topic.SOURCE

    request: str = Field(max_length=32)
    address: Address | None = Field(None, repr=False)  # None keeps the present one
    fps: Rate | None = None  # None takes every frame
    reset: bool = False  # go back to the camera's own settings instead
