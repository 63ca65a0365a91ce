"""Changing a camera's controls. The edge stores each change and carries it to the camera."""

import time
from typing import Any

from pydantic import JsonValue

from common.classes import CLASS_NAMES
from common.controls import PRESETS, Controls
from common.messages.controls import ChangeControls, overridden
from common.messages.status import CameraStatus
from dashboard.costs import Spending
from dashboard.feature import Addition, Feature
from dashboard.fleet import Camera, Fleet
from dashboard.routes import Model
from dashboard.site import Site
from edge.store.cameras import known_cameras

feature = Feature(additions=[Addition("/camera", "controls/panel.js", "controls/panel.css")])


class Preset(Model):
    alpha: float
    beta: float


class Choices(Model):
    presets: dict[str, Preset]
    classes: list[str]
    fields: dict[str, Any]
    """The JSON Schema of each control."""


class Cost(Model):
    keyframes_per_s: float
    uplink_bytes_per_s: float


@feature.service
class Spendings:
    def __init__(self, site: Site) -> None:
        self._fleet = site[Fleet]
        self._by_camera: dict[str, Spending] = {}
        site.listen(CameraStatus, self._record)
        for hooks in self._fleet.on_forget, self._fleet.on_new_view:
            hooks.append(lambda name: self._by_camera.pop(name, None))

    def cost(self, name: str, alpha: float) -> Cost | None:
        rates = self._by_camera.get(name, Spending()).at(alpha)
        return Cost(keyframes_per_s=rates[0], uplink_bytes_per_s=rates[1]) if rates else None

    def _record(self, status: CameraStatus) -> None:
        if status.camera in self._fleet.heard_names():
            self._by_camera.setdefault(status.camera, Spending()).add(status, time.monotonic())


@feature.route("GET", "/api/camera/costs")
def estimate_costs(fleet: Fleet, spendings: Spendings, name: str) -> dict[str, Cost | None]:
    """What each preset would cost, estimated from the camera's last few minutes.

    A cost is null at first, while the camera cannot see, and under a policy that ignores prices.
    """
    live = fleet.camera(name).status is not None
    return {
        key: spendings.cost(name, alpha) if live else None for key, (alpha, _) in PRESETS.items()
    }


@feature.route("GET", "/api/controls")
def get_choices() -> Choices:
    """What the controls can be set to."""
    return Choices(
        presets={name: Preset(alpha=alpha, beta=beta) for name, (alpha, beta) in PRESETS.items()},
        classes=list(CLASS_NAMES.values()),
        fields=Controls.model_json_schema()["properties"],
    )


@feature.route("PATCH", "/api/camera/controls")
def change_controls(site: Site, fleet: Fleet, name: str, body: dict[str, JsonValue]) -> Camera:
    """Change some of a camera's controls.

    The body holds any fields of `Controls`. The answer comes once the edge has stored them.
    `controls_state` is then `pending` until the camera reports them in force.
    """
    wanted = overridden(fleet.camera(name).controls, body)
    changes = wanted.model_dump(mode="json", include=set(body))
    fleet.ask_edge(
        ChangeControls(camera=name, changes=changes),
        lambda: changes.items() <= known_cameras(site.store).get(name, {}).items(),
    )
    return fleet.camera(name)
