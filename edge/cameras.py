"""The cameras that have joined: their controls, and whether two share a name."""

import logging
import math
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue
from sqlalchemy import Engine

from common.controls import Controls
from common.errors import TandemError
from common.link import Link
from common.messages.controls import ChangeControls, ForgetCamera, Overrides, overridden
from common.messages.status import SILENCE_S, CameraStatus
from common.parts import Handlers, Part
from common.topics import MAX_CAMERAS
from edge.store.cameras import forget_camera, known_cameras, save_camera

log = logging.getLogger(__name__)


@dataclass
class _Member:
    overrides: dict[str, JsonValue] = field(default_factory=dict)
    session: str | None = None
    former_session: str | None = None
    heard_at_s: float = -math.inf
    clashed_at_s: float = -math.inf


class Cameras(Part):
    """Keeps each camera's overrides equal to the stored ones.

    Every heartbeat says which the camera has, so one rule mends a lost message and a restart of
    the camera, the edge or the broker alike: when they differ, send them again.
    """

    def __init__(self, link: Link, store: Engine) -> None:
        self._link = link
        self._store = store
        self._members = {name: _Member(values) for name, values in known_cameras(store).items()}

    def handlers(self) -> Handlers:
        return {CameraStatus: self._hear, ChangeControls: self._change, ForgetCamera: self._forget}

    def report(self, now_s: float) -> dict[str, Any]:
        members = self._members.items()
        return {"clashes": [name for name, it in members if now_s - it.clashed_at_s < SILENCE_S]}

    def _hear(self, status: CameraStatus, at_s: float) -> None:
        member = self._members.get(status.camera) or self._admit(status.camera)
        if member is None:
            return
        member.heard_at_s = at_s
        if status.session != member.session:
            # A camera that restarts never goes back to its former session.
            if status.session == member.former_session:
                member.clashed_at_s = at_s
                log.error("two cameras are named %r: give one another name", status.camera)
            member.former_session, member.session = member.session, status.session
        if status.overrides != member.overrides:
            self._link.publish(Overrides(camera=status.camera, values=member.overrides))

    def _admit(self, name: str) -> _Member | None:
        if len(self._members) >= MAX_CAMERAS:
            log.error("%r cannot join: an edge keeps at most %d cameras", name, MAX_CAMERAS)
            return None
        save_camera(self._store, name, {})  # first: if the disk is full, the next heartbeat retries
        log.info("%r has joined", name)
        self._members[name] = _Member()
        return self._members[name]

    def _forget(self, order: ForgetCamera, at_s: float) -> None:
        name = order.camera
        if name not in self._members:
            return
        if at_s - self._members[name].heard_at_s < SILENCE_S:
            log.warning("%r is still running, so it is not forgotten", name)
            return
        forget_camera(self._store, name)
        del self._members[name]
        self._link.publish(Overrides(camera=name, values={}))  # in place of the retained ones
        log.info("%r is forgotten", name)

    def _change(self, change: ChangeControls, _: float) -> None:
        try:
            if change.camera not in self._members:
                raise TandemError("no camera of that name has joined")
            member = self._members[change.camera]
            asked = member.overrides | change.changes
            values = overridden(Controls(), asked).model_dump(mode="json", include=set(asked))
        except TandemError as error:
            self._link.reject(f"a change to {change.camera!r}: {error}")
            return
        if values != member.overrides:
            save_camera(self._store, change.camera, values)
            member.overrides = values
        self._link.publish(Overrides(camera=change.camera, values=values))
