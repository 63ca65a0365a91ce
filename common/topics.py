"""The one table of MQTT topics.

A camera writes only under `camera/<its name>/` and reads only `inbox/<its name>/` and the
edge's status, so a broker's access rules can confine it with two patterns.
"""

import unicodedata
from enum import Enum, unique
from functools import lru_cache
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, StringConstraints

ROOT = "tandem/v1"
KIB = 1024
MAX_CAMERAS = 256


def _plain(name: str) -> str:
    breaks_lines = any(unicodedata.category(letter) in ("Cc", "Zl", "Zp") for letter in name)
    if breaks_lines or name != name.strip():
        raise ValueError("a name is one line, with no control character and no space at an end")
    return name


CameraName = Annotated[str, StringConstraints(min_length=1, max_length=64), AfterValidator(_plain)]


@unique
class Topic(Enum):
    """Pattern, QoS, retain, the size limit in bytes, and the window.

    The window is how many messages about one camera may be on their way to the broker at once.
    What crosses a camera's uplink has QoS 1, because only the broker's acknowledgement shows
    that it has left every buffer on the way.
    """

    CAMERA_STATUS = "camera/{camera}/status", 1, False, 32 * KIB, 2
    KEYFRAME = "camera/{camera}/keyframe", 1, False, 1024 * KIB, 2
    PREVIEW = "camera/{camera}/preview", 1, False, 512 * KIB, 1

    REPORT = "camera/{camera}/report", 1, False, 256 * KIB, 2
    SNAPSHOT = "camera/{camera}/snapshot", 1, False, 256 * KIB, 2
    SCENE = "camera/{camera}/scene", 1, False, 64 * KIB, 2
    LOCAL_WEIGHTS = "camera/{camera}/weights", 1, False, 256 * KIB, 1
    LEARNER_STATUS = "camera/{camera}/learner", 1, False, 8 * KIB, 2
    BUFFER = "camera/{camera}/buffer", 1, False, 1024 * KIB, 2
    MOMENT = "camera/{camera}/moment", 1, False, 512 * KIB, 4
    PACER_STATUS = "camera/{camera}/pacer", 1, False, 8 * KIB, 2
    CONSENSUS = "camera/{camera}/consensus", 1, False, 1024 * KIB, 16

    ANSWER = "inbox/{camera}/answer", 0, False, 64 * KIB, 16
    OVERRIDES = "inbox/{camera}/overrides", 1, True, 8 * KIB, 4
    WATCH = "inbox/{camera}/watch", 0, False, 1 * KIB, 4

    SOURCE = "inbox/{camera}/source", 1, False, 8 * KIB, 4
    RECEIPT = "inbox/{camera}/receipt", 0, False, 64 * KIB, 16
    LAYOUT = "inbox/{camera}/layout", 1, True, 64 * KIB, 4
    ROUND = "inbox/{camera}/round", 1, False, 256 * KIB, 2
    POLICY = "inbox/{camera}/policy", 1, False, 256 * KIB, 2
    GROUP = "inbox/{camera}/group", 1, True, 64 * KIB, 4
    PACE = "inbox/{camera}/pace", 0, False, 8 * KIB, 4

    EDGE_STATUS = "edge/status", 0, False, 128 * KIB, 4
    DETECTED = "edge/detected/{camera}", 0, False, 1088 * KIB, 2

    EVENT = "edge/event/{camera}", 1, False, 64 * KIB, 256
    COUNTS = "edge/counts/{camera}", 1, False, 64 * KIB, 16
    LEARNING_STATUS = "edge/learning", 0, False, 128 * KIB, 4
    GROUPS_STATUS = "edge/groups", 0, False, 128 * KIB, 4

    # Here the name is a worker's.
    WORKER_STATUS = "worker/{camera}/status", 0, False, 8 * KIB, 4
    JOB_DONE = "worker/{camera}/result", 0, False, 64 * KIB, 4
    JOB = "job/{camera}", 0, False, 1088 * KIB, 2

    CHANGE_CONTROLS = "operator/controls/{camera}", 1, False, 8 * KIB, 32
    CHANGE_LAYOUT = "operator/layout/{camera}", 1, False, 64 * KIB, 32
    CONFIRM_VIEW = "operator/view/{camera}", 1, False, 8 * KIB, 32
    FORGET_CAMERA = "operator/forget/{camera}", 1, False, 8 * KIB, 32
    CHANGE_PREFERENCES = "operator/preferences", 1, False, 8 * KIB, 32
    ERASE = "operator/erase", 1, False, 8 * KIB, 32
    STEER_LEARNING = "operator/learning", 1, False, 8 * KIB, 32
    CHANGE_GROUP = "operator/group", 1, False, 64 * KIB, 32
    REQUEST_SUMMARY = "operator/summary", 1, False, 8 * KIB, 32

    def __init__(self, pattern: str, qos: int, retain: bool, max_bytes: int, window: int) -> None:
        self.pattern = f"{ROOT}/{pattern}"
        self.qos = qos
        self.retain = retain
        self.max_bytes = max_bytes
        self.window = window

    def path(self, camera: str | None = None) -> str:
        """The topic for one camera or, with no camera, the filter that matches them all."""
        return _path(self.pattern, camera)


@lru_cache(maxsize=16 * MAX_CAMERAS)
def _path(pattern: str, camera: str | None) -> str:
    return pattern.format(camera="+" if camera is None else quote(camera, safe=""))
