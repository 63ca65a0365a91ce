"""A daemon's loop as systemd sees it: a sign of life, and one line on how the work is going."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from common.watchdog import Watchdog

if TYPE_CHECKING:
    from appliance.daemon import CameraDaemon
    from common.parts import Daemon

Kind = TypeVar("Kind", bound="Daemon[Any]")

# The installer and the doctor read these back.
WORKING = "working"
NO_FRAMES = "no frames: "
NO_BROKER = "the broker is out of reach"
NO_ANSWERS = "no keyframe has been answered lately"

HUNG_S = 20.0  # longer than any source's own timeouts


def link_state(daemon: "Daemon[Any]") -> str:
    return WORKING if daemon.link.connected else NO_BROKER


def camera_state(daemon: "CameraDaemon") -> str | None:
    """None while a capture call hangs: only a new process is rid of its thread."""
    rig = daemon.rig
    if rig.source.stuck_s > HUNG_S:
        return None
    if problem := rig.source.problem:
        return NO_FRAMES + problem
    if rig.link.connected and rig.camera.tracks(time.monotonic()) is None:
        return NO_ANSWERS
    return link_state(daemon)


def run(daemon: Kind, state: Callable[[Kind], str | None] = link_state) -> NoReturn:
    """Turn for ever. While `state` gives None, the watchdog goes unfed."""
    from common.interpreter import tune_for_latency  # numpy would slow `tandem --help`

    tune_for_latency()
    watchdog = Watchdog()
    while True:
        daemon.turn()
        if watchdog.hungry and (line := state(daemon)):
            watchdog.feed(line)
