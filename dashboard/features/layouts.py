"""Drawing on a camera's picture, what it counts now, and confirming a shifted view."""

from typing import Annotated, Literal

from pydantic import Field
from werkzeug.exceptions import Conflict

from common.layout import Layout
from common.messages.counting import Shift
from common.messages.layouts import ChangeLayout, ConfirmView
from dashboard.counting.present import Now, Present
from dashboard.feature import Addition, Feature, Page
from dashboard.fleet import Fleet
from dashboard.routes import Model
from dashboard.site import Site
from edge.store.layouts import read_layout, read_order

STYLE = "layouts/layouts.css"

feature = Feature(
    pages=[Page("/layout", "Lines and zones", "layouts/page.js", STYLE)],
    additions=[
        Addition("/camera", "layouts/panel.js", STYLE),
        Addition("/", "layouts/tiles.js", STYLE),
    ],
)
feature.service(Present)


class Drawing(Model):
    version: int
    layout: Layout
    state: Literal["applied", "pending"]
    """Whether the camera reports this version in force."""


class Confirmation(Model):
    shift: Shift
    """The camera's `scene.view_shift`."""


@feature.route("GET", "/api/counting")
def get_present(present: Present) -> dict[str, Now]:
    """What each camera sees now, in each zone too, and its totals for today."""
    return present.now()


@feature.route("GET", "/api/camera/layout")
def get_layout(site: Site, name: str) -> Drawing:
    """A camera's lines, zones, masks and privacy masks."""
    order = read_order(site.store, site[Fleet].camera(name).name)
    scene = site[Present].scenes().get(name)
    applied = scene and scene.layout_version == order.version
    return Drawing(
        version=order.version, layout=order.layout, state="applied" if applied else "pending"
    )


@feature.route("PUT", "/api/camera/layout")
def put_layout(
    site: Site,
    name: str,
    body: Layout,
    version: Annotated[
        int | None, Field(description="Refuse unless this is the present one.")
    ] = None,
) -> Drawing:
    """Replace them all. The answer comes once the edge has stored them."""
    if version not in (get_layout(site, name).version, None):
        raise Conflict("The layout has been changed elsewhere. Reload it, and draw again.")
    change = ChangeLayout(camera=name, layout=body)
    site[Fleet].ask_edge(change, lambda: read_layout(site.store, name) == body)
    return get_layout(site, name)


@feature.route("POST", "/api/camera/view")
def confirm_view(site: Site, present: Present, name: str, body: Confirmation) -> None:
    """Accept a shifted view. Its counts are trusted again, and withheld pictures flow."""
    scene = present.scenes().get(site[Fleet].camera(name).name)
    if scene is None or scene.view_shift != body.shift:
        raise Conflict("The camera does not report that shift now.")
    site[Fleet].ask_edge(
        ConfirmView(camera=name, shift=body.shift),
        lambda: read_order(site.store, name).confirmed_shift == body.shift,
    )
