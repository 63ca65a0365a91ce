"""The camera's daemon, assembled. A new feature adds its part to the list."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from appliance.core import Camera
from appliance.daemon import CameraDaemon
from appliance.parts import Rig, counting, learning, summaries
from appliance.parts.controls import RemoteControls
from appliance.parts.previews import Previews
from appliance.parts.source import RemoteSource
from appliance.parts.vitals import Vitals
from appliance.sources import LiveSource
from common.link import Link
from common.settings import CameraSettings


@contextmanager
def open_camera(settings: CameraSettings) -> Iterator[CameraDaemon]:
    cv2.setNumThreads(1)  # waking a pool costs more than it saves on pictures this small
    source = LiveSource(settings.source, fps=settings.fps, crop=settings.crop)
    link = Link(settings.broker, camera=settings.name)
    rig = Rig(settings, source, Camera(settings.controls), link)
    parts = [
        *counting.parts(rig),  # first, so that nothing sees what a privacy mask hides
        *summaries.parts(rig),
        *learning.parts(rig),
        Vitals(rig),
        RemoteControls(rig),
        RemoteSource(rig),
        Previews(rig),
    ]
    with source, CameraDaemon(rig, parts) as daemon:
        yield daemon
