"""Groups of cameras, their paces, and the pictures that summaries are made of."""

import zlib
from enum import StrEnum
from itertools import combinations
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from common.messages.codec import CameraMessage, Count, Message, Record
from common.messages.detection import Session
from common.messages.preferences import UnixTime
from common.pacing import MAX_CAMERAS, Buffer, Coordination, Pace
from common.topics import CameraName, Topic

MAX_LINKS = 256

Clock = Annotated[float, Field(gt=-(2**33), lt=2**33)]  # a reading of a monotonic clock
Token = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Mode(StrEnum):
    TRACK = "track"
    FAST_FORWARD = "fast-forward"


class Group(Record):
    """Cameras that overlap, and how they share the looking."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: CameraName
    cameras: Annotated[tuple[CameraName, ...], Field(min_length=1, max_length=MAX_CAMERAS)]
    coordination: Coordination = Coordination.MFFNET
    mode: Mode = Mode.TRACK
    """`track` tracks every frame. `fast-forward` tracks only those that the agent looks at."""
    links: Annotated[tuple[tuple[CameraName, CameraName], ...], Field(max_length=MAX_LINKS)] = ()
    """DMVF's pairs of neighbours. With none, every camera is every other's neighbour."""
    slow_share: float = Field(1 / 6, ge=0, le=1)
    """The share of the cameras that DMVF sets slow."""
    fast_share: float = Field(2 / 3, ge=0, le=1)
    """The share of the cameras that DMVF sets fast."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.cameras)) < len(self.cameras):
            raise ValueError("a camera is listed twice")
        if self.slow_share + self.fast_share > 1 + 1e-9:
            raise ValueError("the slow and fast shares add up to more than all the cameras")
        return self

    @classmethod
    def of_one(cls, camera: str) -> Self:
        return cls(name=camera, cameras=(camera,), coordination=Coordination.NONE)

    @property
    def method(self) -> Coordination:
        """The coordination in force: one camera alone has nobody to agree with."""
        return self.coordination if len(self.cameras) > 1 else Coordination.NONE

    @property
    def neighbours(self) -> tuple[tuple[str, str], ...]:
        return self.links or tuple(combinations(self.cameras, 2))


class ChangeGroup(Message):
    """Asks the edge to put `group` in the place of the one named `former`. Either may be absent."""

    topic = Topic.CHANGE_GROUP

    former: CameraName | None = None
    group: Group | None = None


class Membership(CameraMessage):
    """A camera's group. The edge repeats it until the camera reports its `version`."""

    topic = Topic.GROUP

    group: Group
    pictures: bool  # whether the edge stores any

    @model_validator(mode="after")
    def _is_a_member(self) -> Self:
        if self.camera not in self.group.cameras:
            raise ValueError("the camera is not in its own group")
        return self

    @property
    def version(self) -> int:
        return zlib.crc32(self.model_dump_json().encode())


class Timed(CameraMessage):
    """Its times are on the camera's monotonic clock, which read `sent_s` as it left."""

    session: Session
    sent_s: Clock


class PacerStatus(Timed):
    """Once a period. Counts run from the camera's start."""

    topic = Topic.PACER_STATUS

    version: Count | None  # of its membership
    pace: Pace
    looked_share: float = Field(ge=0, le=1)  # of the last few seconds' frames
    pictures: Count = 0  # sent
    picture_bytes: Count = 0
    held: Count = 0  # pictures waiting for the edge or the uplink
    dropped: Count = 0  # pictures, from a full outbox
    timeouts: Count = 0  # steps of DMVF that ended without every neighbour


class Looks(Timed):
    """What a camera saw in one period."""

    topic = Topic.BUFFER

    buffer: Buffer


class PaceOrder(CameraMessage):
    """MFFNet's pace for a camera, with the edge's clock, by which the group takes turns."""

    topic = Topic.PACE

    pace: Pace
    clock_s: Clock


class Moment(Timed):
    """A look that is worth keeping. The tail is its picture, as JPEG."""

    topic = Topic.MOMENT

    frame: Count
    time_s: Clock
    change: float = Field(ge=0, le=1)


class Scope(Record):
    """What a summary is to show."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    cameras: Annotated[tuple[CameraName, ...], Field(max_length=MAX_CAMERAS)] = ()
    """With none, every camera."""
    from_s: UnixTime
    until_s: UnixTime
    longest_s: float = Field(120, ge=10, le=600)
    """The longest that it may play."""

    @model_validator(mode="after")
    def _has_a_span(self) -> Self:
        if self.from_s >= self.until_s:
            raise ValueError("the range must end after it starts")
        return self


class RequestSummary(Message, Scope):
    """Asks the edge for a summary. `token` is a new random name for it."""

    topic = Topic.REQUEST_SUMMARY

    token: Token


class ArchiveStatus(Message):
    """How the edge's pictures and summaries stand, once a period."""

    topic = Topic.GROUPS_STATUS

    storing: bool  # false in count-only mode, and with no budget
    used_bytes: Count
    budget_bytes: Count
    problem: str | None  # why pictures are not being stored
    stored: Count  # pictures, from the edge's start
    pruned: Count  # as repeats of another view
    dropped: Count  # for want of room or time
