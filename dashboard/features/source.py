"""Changing a camera's source and rate. The address goes straight to the camera, and only there."""

import secrets
from typing import Any

from pydantic import Field
from werkzeug.exceptions import Conflict, ServiceUnavailable

from common.messages.source import Address, ChangeSource, Rate
from common.messages.status import SourceStatus
from dashboard.feature import Addition, Feature
from dashboard.fleet import Fleet
from dashboard.routes import Model
from dashboard.site import Site

feature = Feature(additions=[Addition("/camera", "source/panel.js")])


class SourceChange(Model):
    address: Address | None = Field(None, repr=False)
    """A stream or a capture device. No route gives it back. Left out, it stays."""
    fps: Rate | None = None
    """The most frames a second to take, or null for all. Left out, it stays."""


@feature.route("PATCH", "/api/camera/source")
def change_source(site: Site, fleet: Fleet, name: str, body: SourceChange) -> SourceStatus:
    """Change a camera's source or its rate.

    The answer comes once the camera has the request. Its `status.source.state` is `pending` while
    it tries the source, and then `applied`, or `refused` with the old source back in use.
    """
    fps = body.fps if "fps" in body.model_fields_set else _present(fleet, name).fps
    return _ask(site, fleet, name, address=body.address, fps=fps)


@feature.route("DELETE", "/api/camera/source")
def reset_source(site: Site, fleet: Fleet, name: str) -> SourceStatus:
    """Go back to the source and rate in the camera's own settings."""
    return _ask(site, fleet, name, reset=True)


def _present(fleet: Fleet, name: str) -> SourceStatus:
    status = fleet.camera(name).status
    if status is None or status.source is None:
        raise ServiceUnavailable("The camera cannot be reached.")
    return status.source


def _ask(site: Site, fleet: Fleet, name: str, **fields: Any) -> SourceStatus:
    if _present(fleet, name).state == "pending":
        raise Conflict("The camera is still trying another source.")
    change = ChangeSource(camera=name, request=secrets.token_hex(8), **fields)
    site.ask(change, lambda: _present(fleet, name).request == change.request, "camera")
    return _present(fleet, name)
