import pytest

from common.controls import Controls
from common.messages.status import CameraStatus, EdgeStatus
from dashboard.health import camera_health, edge_health

EDGE = EdgeStatus(detector="detr", provider="CPU")


def status(**fields):
    return CameraStatus(camera="gate", session="s", controls=Controls(), **{"objects": 0} | fields)


@pytest.mark.parametrize(
    ("camera", "edge", "summary"),
    [
        (status(), EDGE, "Live"),
        (None, EDGE, "Offline"),
        (status(), EDGE.model_copy(update={"clashes": ("gate",)}), "Name clash"),
        (status(source_problem="the stream ended"), None, "No picture"),
        (status(objects=None), None, "No edge"),
        (status(objects=None), EDGE, "No answers"),
        (status(controls_problem="unknown policy"), EDGE, "Controls refused"),
        (status(decisions="ttxta"), EDGE, "Losing keyframes"),
        (status(decisions="xtatatatk"), EDGE, "Live"),
        (status(waiting_s=2), EDGE, "Delayed"),
    ],
)
def test_the_gravest_trouble_is_told(camera, edge, summary):
    health = camera_health(camera, edge, broker_connected=True)
    assert health.summary == summary
    assert (health.level == "good") == (summary == "Live")


def test_a_missing_broker_is_not_blamed_on_the_others():
    assert camera_health(None, None, broker_connected=False).summary == "Unknown"
    assert edge_health(None, broker_connected=False).summary == "No broker"
    assert edge_health(None, broker_connected=True).summary == "Offline"
