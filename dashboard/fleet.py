"""The cameras and the edge as they are now, from their heartbeats and the store."""

import math
import time
from collections.abc import Callable, Mapping

from pydantic import JsonValue
from werkzeug.exceptions import NotFound, ServiceUnavailable

from common.controls import Controls
from common.errors import TandemError
from common.messages.codec import Message
from common.messages.controls import overridden
from common.messages.status import HEARTBEAT_S, SILENCE_S, CameraStatus, ChangeState, EdgeStatus
from common.topics import MAX_CAMERAS
from dashboard.health import Health, camera_health, edge_health
from dashboard.routes import Model
from dashboard.site import Site
from edge.store.cameras import known_cameras


class Camera(Model):
    name: str
    frames: int
    """Since the camera started, as last reported."""
    keyframes: int
    """Since the camera started, as last reported."""
    health: Health
    controls: Controls
    """As the operator wants them. `status.controls` are those in force."""
    controls_state: ChangeState
    status: CameraStatus | None
    """The latest heartbeat. It is null while the camera is silent."""


class Edge(Model):
    health: Health
    status: EdgeStatus | None
    """The latest heartbeat. It is null while the edge is silent."""


class Fleet:
    """Publishes itself on the channel `fleet`, as `{edge, cameras}`."""

    def __init__(self, site: Site) -> None:
        # Each is given a camera's name when it is forgotten, or when its source has changed.
        self.on_forget: list[Callable[[str], object]] = []
        self.on_new_view: list[Callable[[str], object]] = []
        self._site = site
        self._heard: dict[str, tuple[CameraStatus, float]] = {}
        self._edge_heard: tuple[EdgeStatus | None, float] = (None, -math.inf)
        site.listen(CameraStatus, self._hear_camera)
        site.listen(EdgeStatus, self._hear_edge)
        site.every(HEARTBEAT_S, self._publish)

    def edge(self) -> Edge:
        status, heard_s = self._edge_heard
        status = status if _is_recent(heard_s) else None
        return Edge(health=edge_health(status, self._site.link.connected), status=status)

    def cameras(self) -> list[Camera]:
        stored, edge = known_cameras(self._site.store), self.edge().status
        names = sorted(self._names(stored), key=lambda name: (name.casefold(), name))
        return [self._describe(name, stored.get(name, {}), edge) for name in names]

    def camera(self, name: str) -> Camera:
        stored = known_cameras(self._site.store)
        if name not in self._names(stored):
            raise NotFound(f"there is no camera named {name!r}")
        return self._describe(name, stored.get(name, {}), self.edge().status)

    def heard_names(self) -> list[str]:
        """The cameras that have spoken since the dashboard started. This reads no store."""
        return list(self._heard)

    def status(self, name: str) -> CameraStatus | None:
        """The latest heartbeat, unless the camera is silent. This reads no store."""
        status, at_s = self._heard.get(name, (None, -math.inf))
        return status if _is_recent(at_s) else None

    def ask_edge(self, message: Message, done: Callable[[], object]) -> None:
        """`Site.ask`, refused at once while the edge is silent."""
        if self.edge().status is None:
            raise ServiceUnavailable("The edge cannot be reached, so nothing was changed.")
        self._site.ask(message, done)

    def _names(self, stored: Mapping[str, object]) -> set[str]:
        return {
            *stored,
            *(name for name, (_, at_s) in list(self._heard.items()) if _is_recent(at_s)),
        }

    def _publish(self) -> None:
        cameras = [camera.model_dump(mode="json") for camera in self.cameras()]
        for name in self._heard.keys() - {camera["name"] for camera in cameras}:
            del self._heard[name]
            for notify in self.on_forget:
                notify(name)
        fleet = {"edge": self.edge().model_dump(mode="json"), "cameras": cameras}
        self._site.viewers.publish("fleet", fleet, keep=True)

    def _hear_camera(self, status: CameraStatus) -> None:
        if status.camera in self._heard or len(self._heard) < MAX_CAMERAS:
            before, _ = self._heard.get(status.camera, (status, 0))
            self._heard[status.camera] = (status, time.monotonic())
            if before.view != status.view:
                for notify in self.on_new_view:
                    notify(status.camera)

    def _hear_edge(self, status: EdgeStatus) -> None:
        self._edge_heard = (status, time.monotonic())

    def _describe(
        self, name: str, overrides: Mapping[str, JsonValue], edge: EdgeStatus | None
    ) -> Camera:
        last, heard_s = self._heard.get(name, (None, -math.inf))
        status = last if _is_recent(heard_s) else None
        controls, state = _wanted(last, overrides)
        return Camera(
            name=name,
            frames=last.frames if last else 0,
            keyframes=last.keyframes if last else 0,
            health=camera_health(status, edge, self._site.link.connected),
            controls=controls,
            controls_state=state,
            status=status,
        )


def _wanted(
    last: CameraStatus | None, overrides: Mapping[str, JsonValue]
) -> tuple[Controls, ChangeState]:
    in_force = last.controls if last else Controls()
    try:
        wanted = overridden(in_force, overrides)
    except TandemError:  # stored by another version of Tandem
        return in_force, "refused"
    if last and wanted == in_force:
        return wanted, "applied"
    refused = last and last.controls_problem and last.overrides == overrides
    return wanted, "refused" if refused else "pending"


def _is_recent(heard_s: float) -> bool:
    return time.monotonic() - heard_s < SILENCE_S
