"""Changing a camera's controls. The edge stores each change and carries it to the camera."""

import time
from typing import Any

from pydantic import JsonValue
from werkzeug.exceptions import ServiceUnavailable

from common.classes import CLASS_NAMES
from common.controls import PRESETS, Controls
from common.messages.controls import ChangeControls, overridden
from dashboard.feature import Addition, Feature
from dashboard.fleet import Camera, Fleet
from dashboard.routes import Model
from dashboard.site import Site
from edge.store.cameras import known_cameras

feature = Feature(additions=[Addition("/camera", "controls/panel.js", "controls/panel.css")])

STORING_TIMEOUT_S = 5.0


class Preset(Model):
    alpha: float
    beta: float


class Choices(Model):
    presets: dict[str, Preset]
    classes: list[str]
    fields: dict[str, Any]
    """The JSON Schema of each control."""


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
    change = ChangeControls(camera=name, changes=changes)
    if fleet.edge().status is None or not site.send(change):
        raise ServiceUnavailable("The edge cannot be reached, so nothing was changed.")
    deadline_s = time.monotonic() + STORING_TIMEOUT_S
    while not changes.items() <= known_cameras(site.store).get(name, {}).items():
        if time.monotonic() > deadline_s:
            raise ServiceUnavailable("The edge has not confirmed the change.")
        time.sleep(0.02)
    return fleet.camera(name)
