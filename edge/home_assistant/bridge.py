"""The edge's part that carries states to Home Assistant, and alpha and beta back."""

import logging
import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy import Engine

from common.controls import Controls
from common.errors import TandemError
from common.link import Link
from common.messages.codec import CameraMessage
from common.messages.controls import ChangeControls, overridden
from common.messages.counting import Scene, Snapshot
from common.messages.published import Counts
from common.messages.status import SILENCE_S, CameraStatus
from common.parts import Handlers, Part
from common.settings.home_assistant import HomeAssistantSettings
from edge.home_assistant.entities import PRICES, Facts, Topics, describe, digest
from edge.home_assistant.mirror import Mirror
from edge.store.cameras import known_cameras
from edge.store.layouts import read_layout
from edge.store.preferences import read_preferences

log = logging.getLogger(__name__)

Kind = TypeVar("Kind", bound=CameraMessage)

UPDATE_EVERY_S = 0.2
READ_STORE_EVERY_S = 2.0
COUNTS_LAST_S = 180.0
REMEMBERED_SNAPSHOTS = 64


@dataclass
class _Device:
    lines: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()
    layout_version: int | None = None  # the camera's, as those were read
    heard: dict[type, tuple[Any, float]] = field(default_factory=dict)
    # Sessions and numbers. A camera numbers snapshots as it takes them, and sends them by event.
    passed_on: deque[tuple[str, int]] = field(
        default_factory=lambda: deque(maxlen=REMEMBERED_SNAPSHOTS)
    )
    pictured_view: object = None  # what `view` gave as the last of those was sent
    facts: Facts | None = None
    messages: dict[str, str] = field(default_factory=dict)

    def latest(self, kind: type[Kind], now_s: float, lasts_s: float = SILENCE_S) -> Kind | None:
        message, at_s = self.heard.get(kind, (None, -math.inf))
        return message if now_s - at_s < lasts_s else None

    def view(self, now_s: float) -> object:
        """Changes with the source and the privacy masks. None while the camera is silent."""
        status = self.latest(CameraStatus, now_s)
        return status and (status.session, status.pictures_from)


class Bridge(Part):
    """Which entities exist follows the store, so they outlast a camera's silence."""

    def __init__(self, settings: HomeAssistantSettings, link: Link, store: Engine) -> None:
        self._settings, self._link, self._store = settings, link, store
        self._topics = Topics(settings)
        self._mirror = Mirror(settings, self._topics)
        self._devices: dict[str, _Device] = {}
        self._count_only = True
        self._next_update_s = self._next_read_s = 0.0

    def handlers(self) -> Handlers:
        states: Handlers = dict.fromkeys([CameraStatus, Scene, Counts], self._hear)
        return {**states, Snapshot: self._pass_on} if self._settings.snapshots else states

    def tick(self, now_s: float) -> None:
        if now_s < self._next_update_s:
            return
        self._next_update_s = now_s + UPDATE_EVERY_S
        if now_s >= self._next_read_s:
            self._read_store()  # if this fails nothing is flushed, so no entity is taken as stale
            self._next_read_s = now_s + READ_STORE_EVERY_S
        for name, device in self._devices.items():
            if (facts := self._facts(name, device, now_s)) != device.facts:
                messages = describe(facts, self._topics, snapshots=self._settings.snapshots)
                self._mirror.replace(device.messages, messages)
                device.facts, device.messages = facts, messages
        self._mirror.flush()
        for topic, text in dict(self._mirror.commands()).items():  # the newest on each topic
            self._obey(topic, text)

    def report(self, now_s: float) -> dict[str, Any]:
        return {"home_assistant_dropped": self._mirror.dropped}

    def close(self) -> None:
        self._mirror.close()

    def _read_store(self) -> None:
        self._count_only = read_preferences(self._store).count_only
        names = known_cameras(self._store)
        for name in self._devices.keys() - names:
            self._mirror.replace(self._devices.pop(name).messages, {})
        for name in names:
            device = self._devices.setdefault(name, _Device())
            scene, _ = device.heard.get(Scene, (None, 0))
            if (version := scene.layout_version if scene else 0) != device.layout_version:
                layout = read_layout(self._store, name)
                device.lines = tuple(line.name for line in layout.lines)
                device.zones = tuple(zone.name for zone in layout.zones)
                device.layout_version = version

    def _facts(self, name: str, device: _Device, now_s: float) -> Facts:
        status = device.latest(CameraStatus, now_s)
        if self._count_only or device.view(now_s) != device.pictured_view:
            device.pictured_view = None
        return Facts(
            name=name,
            lines=device.lines,
            zones=device.zones,
            prices=status.controls.model_dump(include=set(PRICES)) if status else None,
            scene=device.latest(Scene, now_s),
            counts=device.latest(Counts, now_s, COUNTS_LAST_S),
            pictured=device.pictured_view is not None,
        )

    def _hear(self, message: CameraMessage, at_s: float) -> None:
        if device := self._devices.get(message.camera):
            device.heard[type(message)] = message, at_s

    def _pass_on(self, snapshot: Snapshot, at_s: float) -> None:
        device = self._devices.get(snapshot.camera)
        if device is None or (view := device.view(at_s)) is None:
            return
        key = snapshot.session, snapshot.number
        # Read afresh: count-only mode holds from the moment that it is stored.
        if key in device.passed_on or read_preferences(self._store).count_only:
            return
        if self._mirror.send_picture(self._topics.snapshot(digest(snapshot.camera)), snapshot.tail):
            device.passed_on.append(key)
            device.pictured_view = view

    def _obey(self, topic: str, text: str) -> None:
        *_, camera_id, price = topic.split("/")
        name = next((name for name in self._devices if digest(name) == camera_id), None)
        if name is None or price not in PRICES:
            return
        try:
            value = getattr(overridden(Controls(), {price: text}), price)
        except TandemError as error:
            log.warning("refused a change to %r from Home Assistant: %s", name, error)
            return
        self._link.publish(ChangeControls(camera=name, changes={price: value}))
