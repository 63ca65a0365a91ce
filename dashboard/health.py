"""How a camera and the edge are doing, in plain words. The gravest trouble is the one told."""

from typing import Literal

from common.messages.status import ANSWERED, LOST, CameraStatus, EdgeStatus
from dashboard.routes import Model

BUSY_LOAD = 0.9
LONG_WAIT_S = 0.5
RECENT_KEYFRAMES = 3

Level = Literal["good", "warn", "bad"]


class Health(Model):
    level: Level
    summary: str
    """A word or two."""
    detail: str
    """What it means, and what to do about it."""


def edge_health(edge: EdgeStatus | None, broker_connected: bool) -> Health:
    if not broker_connected:
        return _health("bad", "No broker", "The MQTT broker does not answer. Is it running?")
    if edge is None:
        return _health(
            "bad", "Offline", "The edge is silent, so nothing new is recognised. Is it running?"
        )
    if silent := [worker.name for worker in edge.workers if worker.name and not worker.up]:
        return _health(
            "warn", "Worker offline", f"The other detectors stand in for {', '.join(silent)}."
        )
    if edge.load > BUSY_LOAD:
        return _health(
            "warn",
            "Busy",
            "The detector has no time to spare. Raise beta to make cameras ask for less.",
        )
    return _health("good", "Running", "The detector keeps up with the cameras.")


def camera_health(
    status: CameraStatus | None, edge: EdgeStatus | None, broker_connected: bool
) -> Health:
    """`status` and `edge` are None when their sender has gone silent."""
    if not broker_connected:
        return _health("bad", "Unknown", "Without the broker, no camera can be heard.")
    if status is None:
        return _health("bad", "Offline", "The camera is silent. Check its power and its network.")
    if edge and status.camera in edge.clashes:
        return _health("bad", "Name clash", "Two cameras use this name. Rename one of them.")
    if status.source_problem:
        return _health("bad", "No picture", f"The source has failed: {status.source_problem}")
    if edge is None:
        return _health("warn", "No edge", "The edge is silent, so new objects go unrecognised.")
    if status.objects is None:
        return _health("warn", "No answers", "With no recent answer, what is in view is unknown.")
    if status.controls_problem:
        return _health("warn", "Controls refused", status.controls_problem)
    outcomes = [letter for letter in status.decisions if letter in (ANSWERED, LOST)]
    if LOST in outcomes[-RECENT_KEYFRAMES:]:
        return _health(
            "warn", "Losing keyframes", "The edge or uplink is overloaded. Raise alpha or beta."
        )
    if (status.waiting_s or 0) > LONG_WAIT_S:
        return _health("warn", "Delayed", "Frames wait long in queues, so the boxes lag behind.")
    return _health("good", "Live", "Tracking, with answers from the edge.")


def _health(level: Level, summary: str, detail: str) -> Health:
    return Health(level=level, summary=summary, detail=detail)
