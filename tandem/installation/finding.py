"""Finding a camera on this machine, and seeing that it gives a picture."""

import re
import shutil
import subprocess
import time
from collections.abc import Collection
from pathlib import Path

from appliance.sources.live import SILENT, LiveSource
from common.errors import TandemError

PATIENCE_S = 30.0  # a stream's first whole picture can be 20 s away


def attached_cameras(taken: Collection[str] = (), devices: Path = Path("/dev")) -> list[str]:
    """The addresses of cameras that no address in `taken` names. Ribbon-cable ones come first."""
    in_use = {_identity(address, devices) for address in taken}
    # By socket, since two cameras of one model often share a serial number too.
    usb = sorted(devices.glob("v4l/by-path/*-usb-*-video-index0"))
    found = [f"picamera?camera={number}" for number in _pi_cameras()] + list(map(str, usb))
    return [address for address in found if _identity(address, devices) not in in_use]


def picture_size(address: str) -> tuple[int, int]:
    """Of the first frame from `address`. Otherwise the error says why none comes."""
    with LiveSource(address) as source:
        deadline_s = time.monotonic() + PATIENCE_S
        while (frame := source.next(0.2)) is None:
            if source.problem not in (None, SILENT) or time.monotonic() > deadline_s:
                raise TandemError(f"{source.name} gives no frames: {source.problem}")
        return frame.size


def _pi_cameras() -> list[str]:
    if not shutil.which("rpicam-vid"):
        return []
    listing = subprocess.run(
        ["rpicam-vid", "--list-cameras"], capture_output=True, text=True, check=False
    )
    return re.findall(r"^(\d) : ", listing.stdout + listing.stderr, re.MULTILINE)


def _identity(address: str, devices: Path) -> object:
    """The same for every way of writing one camera's address."""
    device, _, options = address.strip().partition("?")
    if device.lower() == "picamera":
        return (re.findall(r"camera=(\d)", options.lower()) or ["0"])[0]
    if device.lower().startswith("usb:"):
        return devices.resolve() / f"video{device[4:]}"
    return Path(device).resolve()
