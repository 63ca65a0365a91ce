"""The Overview and Camera pages, with the state of every camera and of the edge."""

from werkzeug.exceptions import Conflict

from common.messages.controls import ForgetCamera
from dashboard.feature import Feature, Page
from dashboard.fleet import Camera, Edge, Fleet
from dashboard.site import Site
from edge.store.cameras import known_cameras
from edge.store.members import remove_member

feature = Feature(
    pages=[
        Page("/", "Overview", "cameras/overview.js", "cameras/cameras.css", menu_order=0),
        Page("/camera", "Camera", "cameras/camera.js", "cameras/cameras.css"),
    ]
)
feature.service(Fleet)


@feature.route("GET", "/api/cameras")
def list_cameras(fleet: Fleet) -> list[Camera]:
    """Every camera that has joined, and has not been forgotten."""
    return fleet.cameras()


@feature.route("GET", "/api/camera")
def get_camera(fleet: Fleet, name: str) -> Camera:
    """One camera."""
    return fleet.camera(name)


@feature.route("DELETE", "/api/camera")
def forget_camera(site: Site, fleet: Fleet, name: str) -> None:
    """Forget an offline camera, with its controls and login. Its counts and its layout stay."""
    if fleet.camera(name).status:
        raise Conflict("The camera is still running, and would join again. Stop it first.")
    fleet.ask_edge(ForgetCamera(camera=name), lambda: name not in known_cameras(site.store))
    remove_member(site.store, "camera", name)


@feature.route("GET", "/api/edge")
def get_edge(fleet: Fleet) -> Edge:
    """The edge, with its detector and its queue."""
    return fleet.edge()
