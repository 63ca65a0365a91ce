"""The Overview and Camera pages, with the state of every camera and of the edge."""

from dashboard.feature import Feature, Page
from dashboard.fleet import Camera, Edge, Fleet

feature = Feature(
    pages=[
        Page("/", "Overview", "cameras/overview.js", "cameras/cameras.css", menu_order=0),
        Page("/camera", "Camera", "cameras/camera.js", "cameras/cameras.css"),
    ]
)
feature.service(Fleet)


@feature.route("GET", "/api/cameras")
def list_cameras(fleet: Fleet) -> list[Camera]:
    """Every camera that has ever joined."""
    return fleet.cameras()


@feature.route("GET", "/api/camera")
def get_camera(fleet: Fleet, name: str) -> Camera:
    """One camera."""
    return fleet.camera(name)


@feature.route("GET", "/api/edge")
def get_edge(fleet: Fleet) -> Edge:
    """The edge, with its detector and its queue."""
    return fleet.edge()
