"""Stores the operator's layouts and preferences, and keeps each camera's order equal to them."""

import math
from dataclasses import dataclass

from sqlalchemy import Engine

from common.errors import TandemError
from common.link import Link
from common.messages.counting import SCENE_EVERY_S, LayoutOrder, Scene
from common.messages.layouts import ChangeLayout, ConfirmView
from common.messages.preferences import ChangePreferences
from common.parts import Handlers, Part
from common.topics import MAX_CAMERAS
from edge.store.cameras import known_cameras
from edge.store.layouts import revise_order
from edge.store.preferences import change_preferences, read_preferences


@dataclass
class _Standing:
    order: LayoutOrder
    session: str | None = None  # the one that has been sent it
    sent_s: float = -math.inf


class Layouts(Part):
    """Every scene says which version the camera has. When it differs, the order is sent again.

    That mends a lost message and a restart of the camera, the edge or an empty broker alike.
    """

    def __init__(self, link: Link, store: Engine) -> None:
        self._link, self._store = link, store
        self._standings: dict[str, _Standing] = {}

    def handlers(self) -> Handlers:
        return {
            Scene: self._hear,
            ChangeLayout: self._redraw,
            ConfirmView: self._confirm,
            ChangePreferences: self._prefer,
        }

    def _hear(self, scene: Scene, at_s: float) -> None:
        standing = self._standings.get(scene.camera) or self._revise(scene.camera)
        # A new session may have the same number from another database, so it is always told.
        agrees = (scene.session, scene.layout_version) == (standing.session, standing.order.version)
        waited = at_s - standing.sent_s >= SCENE_EVERY_S / 2
        if not agrees and waited and self._link.publish(standing.order):
            standing.session, standing.sent_s = scene.session, at_s

    def _redraw(self, change: ChangeLayout, _: float) -> None:
        self._obey(change.camera, layout=change.layout)

    def _confirm(self, confirmation: ConfirmView, _: float) -> None:
        self._obey(confirmation.camera, confirmed_shift=confirmation.shift)

    def _obey(self, camera: str, **changes: object) -> None:
        if camera in known_cameras(self._store):
            self._link.publish(self._revise(camera, **changes).order)
        else:
            self._link.reject(f"a change to {camera!r}: no camera of that name has joined")

    def _prefer(self, change: ChangePreferences, _: float) -> None:
        try:
            change_preferences(self._store, change.changes)
        except TandemError as error:
            self._link.reject(f"a change of preferences: {error}")
            return
        if "count_only" in change.changes:
            self._standings.clear()  # so each is revised at its next scene

    def _revise(self, camera: str, **changes: object) -> _Standing:
        count_only = read_preferences(self._store).count_only
        standing = _Standing(revise_order(self._store, camera, count_only=count_only, **changes))
        self._standings[camera] = standing
        if len(self._standings) > MAX_CAMERAS:
            del self._standings[next(iter(self._standings))]
        return standing
