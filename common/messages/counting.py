"""Counting: the layout goes to a camera, and what it saw comes back.

A camera numbers its entries from 1 in each session, which is one run of its daemon, and repeats
them until a receipt covers them. A report always starts at the oldest entry not yet covered. So
the edge stores each entry once by keeping, in the same transaction, the highest number that it
has stored for each camera and session. An event is known by its camera, session and `event`.

Times are on the camera's monotonic clock, which means something only within one boot.
"""

from typing import Annotated, Literal

from pydantic import Field

from common.classes import CLASS_NAMES
from common.layout import MAX_SHAPES, Direction, Layout, Name
from common.messages.boxes import Box, Fraction
from common.messages.codec import CameraMessage, Count, Record
from common.messages.detection import Session
from common.messages.published import Mark
from common.topics import Topic

MAX_ENTRIES = 200  # in one report
SCENE_EVERY_S = 1.0

Boot = Annotated[str, Field(max_length=64)]
ClassName = Annotated[str, Field(pattern=f"^({'|'.join(CLASS_NAMES.values())})$")]
Moment = Annotated[float, Field(ge=-1e9, le=1e10)]
Shift = Annotated[str, Field(max_length=32)]  # names one shift of a camera's view
Words = Annotated[str, Field(max_length=300)]  # a plain sentence, without its full stop


class LayoutOrder(CameraMessage):
    """What a camera counts by. The edge sends it again whenever a `Scene` shows another."""

    topic = Topic.LAYOUT

    version: Count = 0  # the edge raises it with every change to any field here
    layout: Layout = Layout()
    count_only: bool = False  # no picture may be stored anywhere
    confirmed_shift: Shift | None = None  # the `Scene.view_shift` that the operator accepted


class EventStart(Record):
    """An object has appeared. Its class is a first guess."""

    kind: Literal["start"] = "start"
    event: Count  # from 1 in each session
    at_s: Moment
    class_name: ClassName
    score: Fraction


class EventEnd(Record):
    """It was last seen at `at_s`. A camera that loses power ends none of its open events."""

    kind: Literal["end"] = "end"
    event: Count
    at_s: Moment
    class_name: ClassName  # the last word
    score: Fraction  # the best
    lost: bool = False  # the camera stopped seeing, so the object may have stayed


class Crossing(Record):
    kind: Literal["crossing"] = "crossing"
    event: Count
    at_s: Moment
    class_name: ClassName
    line: Name
    direction: Direction


class Visit(Record):
    """One stay in a zone, entered once it is over."""

    kind: Literal["visit"] = "visit"
    event: Count
    at_s: Moment  # when it began
    class_name: ClassName
    zone: Name
    dwell_s: float = Field(ge=0, le=1e9)


class Minute(Record):
    """How far the counts from `at_s` to `until_s`, about a minute at most, can be trusted.

    It follows the crossings that it vouches for. Time that none covers is missing. After the
    first receipt, each ends within a second of the end of one of the edge's minutes.
    """

    kind: Literal["minute"] = "minute"
    at_s: Moment
    until_s: Moment
    quality: Mark
    cause: Words | None = None  # why it is not good
    layout_version: Count = 0


Fact = EventStart | EventEnd | Crossing | Visit | Minute


class Entry(Record):
    number: Count
    fact: Fact = Field(discriminator="kind")


class Report(CameraMessage):
    """Entries of one session, by rising number. Older sessions are reported first."""

    topic = Topic.REPORT

    session: Session
    boot: Boot  # whose clock the entries' times are on
    # The camera's clock as it sent this. If the boots are the same, an entry's age is
    # `sent_s - at_s`. If not, only an earlier report from that boot can place it.
    sent_boot: Boot
    sent_s: Moment
    entries: tuple[Entry, ...] = Field(min_length=1, max_length=MAX_ENTRIES)


class Snapshot(CameraMessage):
    """The best picture of an event so far, which replaces any of a lower `number`.

    The tail is a JPEG of the object and what is around it. It is sent only after the receipt
    for its event's start, and repeated until it has a receipt of its own.
    """

    topic = Topic.SNAPSHOT

    session: Session
    number: Count  # rises through the session, apart from the entries' numbers
    event: Count
    box: Box  # within the JPEG


class Receipt(CameraMessage):
    """The edge's reply to each report or snapshot, new or repeated, once it is safely stored."""

    topic = Topic.RECEIPT

    session: Session
    through: Count = 0  # every entry up to this number may be forgotten
    snapshot: Count | None = None  # and this snapshot, whether the edge kept it or not
    second: float | None = Field(None, ge=0, le=60)  # of the minute, on the edge's clock


class Scene(CameraMessage):
    """The present: sent on a change, at most five times a second, and every `SCENE_EVERY_S`."""

    topic = Topic.SCENE

    session: Session
    layout_version: Count = 0  # of the order in force; 0 before any
    # Objects by class, in the whole picture and in each zone. None is "unknown", never "empty".
    objects: dict[ClassName, Count] | None = None
    zones: dict[Name, dict[ClassName, Count] | None] = Field(
        default_factory=dict, max_length=MAX_SHAPES
    )
    quality: Mark = "missing"  # of the last few seconds
    cause: Words | None = None
    view_shift: Shift | None = None  # set until it is confirmed, or the view comes back
    withheld: bool = False  # no picture leaves the camera, not even a keyframe
    unconfirmed: Count = 0  # entries that await a receipt
    lost: Count = 0  # entries that a full outbox turned away, in this session
