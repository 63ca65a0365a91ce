"""Each camera's latest message of one kind, for as long as it is fresh."""

import time
from typing import Generic, TypeVar

from common.messages.codec import CameraMessage
from common.messages.status import SILENCE_S
from common.topics import MAX_CAMERAS
from dashboard.site import Site

Kind = TypeVar("Kind", bound=CameraMessage)


class Latest(Generic[Kind]):
    def __init__(self, site: Site, kind: type[Kind], lasts_s: float = SILENCE_S) -> None:
        self._lasts_s = lasts_s
        self._heard: dict[str, tuple[Kind, float]] = {}
        site.listen(kind, self._hear)

    def by_camera(self) -> dict[str, Kind]:
        since_s = time.monotonic() - self._lasts_s
        return {name: it for name, (it, at_s) in self._heard.copy().items() if at_s > since_s}

    def _hear(self, message: Kind) -> None:
        self._heard.pop(message.camera, None)
        self._heard[message.camera] = message, time.monotonic()
        if len(self._heard) > MAX_CAMERAS:
            del self._heard[next(iter(self._heard))]
