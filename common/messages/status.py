"""Heartbeats. Whoever has been silent for `SILENCE_S` is taken to be offline."""

from typing import Literal

from pydantic import Field, JsonValue

from common.controls import Controls
from common.messages.codec import CameraMessage, Count, Message, Record
from common.messages.detection import Session
from common.messages.viewing import Detected
from common.topics import CameraName, Topic

HEARTBEAT_S = 0.5
SILENCE_S = 5.0
STRIP_FRAMES = 120

# The letters of `CameraStatus.decisions`.
TRACKED, AWAY, ANSWERED, LOST = "t", "k", "a", "x"


ChangeState = Literal["applied", "pending", "refused"]


class SourceStatus(Record):
    """The source in force, and what became of the last request to change it."""

    name: str  # the address, without whatever could be a password
    fps: float | None = None
    edited: bool = False  # it differs from the camera's own settings
    first_frame: Count = 0  # frames below this number showed another source
    request: str | None = None
    state: ChangeState = "applied"
    refusal: str | None = None


class CameraStatus(CameraMessage):
    """Counts run from the camera's start. Rates and means cover the last few seconds.

    None stands for "not known".
    """

    topic = Topic.CAMERA_STATUS

    session: Session
    controls: Controls  # in force
    overrides: dict[str, JsonValue] = Field(default_factory=dict)  # as last received
    source: SourceStatus | None = None
    source_problem: str | None = None
    controls_problem: str | None = None  # why the overrides are not in force
    size: tuple[int, int] | None = None
    # Pictures of earlier frames show another source, or what has since become private.
    pictures_from: Count = 0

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

    @property
    def view(self) -> tuple[str, int] | None:
        """Changes when the source does."""
        return (self.source.name, self.source.first_frame) if self.source else None

    def may_show(self, picture: Detected) -> bool:
        return picture.session == self.session and picture.frame >= self.pictures_from


class WorkerReport(Record):
    name: CameraName | None  # None for the edge's own detector
    detector: str
    provider: str
    up: bool
    answered: Count = 0
    load: float = 0  # the share of the last few seconds spent on jobs
    job_s: float | None = None  # as the edge sees it, so with the network


class EdgeStatus(Message):
    """Counts run from the edge's start."""

    topic = Topic.EDGE_STATUS

    detector: str
    provider: str
    queue_length: Count = 0
    queue_capacity: Count = 0
    answered: Count = 0
    hurried: Count = 0  # keyframes for which a detector was asked to be quick, as others waited
    reassigned: Count = 0  # keyframes taken back from a worker
    dropped: dict[str, Count] = Field(default_factory=dict)  # keyframes, by cause
    bad_messages: Count = 0
    bad_boxes: Count = 0  # of no area or no known class, as the detector gave them
    home_assistant_dropped: Count = 0  # snapshots and commands that found no room
    load: float = 0  # the mean of the workers that are up
    detection_s: float | None = None
    workers: tuple[WorkerReport, ...] = ()
    clashes: tuple[CameraName, ...] = ()  # names that more than one camera is using
