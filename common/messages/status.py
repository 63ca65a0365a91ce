"""Heartbeats. Whoever has been silent for `SILENCE_S` is taken to be offline."""

from pydantic import Field, JsonValue

from common.controls import Controls
from common.messages.codec import CameraMessage, Count, Message
from common.messages.detection import Session
from common.topics import CameraName, Topic

HEARTBEAT_S = 0.5
SILENCE_S = 5.0
STRIP_FRAMES = 120

# The letters of `CameraStatus.decisions`.
TRACKED, AWAY, ANSWERED, LOST = "t", "k", "a", "x"


class CameraStatus(CameraMessage):
    """Counts run from the camera's start. Rates and means cover the last few seconds.

    None stands for "not known".
    """

    topic = Topic.CAMERA_STATUS

    session: Session
    controls: Controls  # in force
    overrides: dict[str, JsonValue] = Field(default_factory=dict)  # as last received
    source_problem: str | None = None
    controls_problem: str | None = None  # why the overrides are not in force
    size: tuple[int, int] | None = None

    frames: Count = 0
    keyframes: Count = 0
    dropped: Count = 0  # frames that the camera had no time for
    unanswered: Count = 0  # keyframes that were refused or lost
    unsent: Count = 0  # keyframes held back, with the edge away or the uplink full
    ignored_answers: Count = 0  # repeated or too late
    bad_messages: Count = 0
    uplink_bytes: Count = 0  # of keyframes

    frames_per_s: float = 0
    keyframes_per_s: float = 0
    uplink_bytes_per_s: float = 0
    queue_length: Count = 0
    handling_s: float | None = None  # for one frame
    waiting_s: float | None = None  # for one frame
    round_trip_s: float | None = None
    accuracy: float | None = None  # estimated from answers
    reward: float | None = None  # for one frame at the reference rate
    objects: int | None = None  # None once no answer has vouched for the tracks for too long

    # A letter for each recent frame, oldest first.
    decisions: str = Field("", max_length=STRIP_FRAMES)


class EdgeStatus(Message):
    """Counts run from the edge's start."""

    topic = Topic.EDGE_STATUS

    detector: str
    provider: str
    queue_length: Count = 0
    queue_capacity: Count = 0
    answered: Count = 0
    dropped: dict[str, Count] = Field(default_factory=dict)  # keyframes, by cause
    bad_messages: Count = 0
    bad_boxes: Count = 0  # of no area or no known class, as the detector gave them
    load: float = 0  # the share of the last few seconds spent detecting
    detection_s: float | None = None
    clashes: tuple[CameraName, ...] = ()  # names that more than one camera is using
