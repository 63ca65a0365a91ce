"""What the edge publishes for other programs. Times are Unix seconds on the edge's clock."""

from typing import Literal

from common.messages.codec import CameraMessage, Count, Record
from common.topics import Topic

Mark = Literal["good", "degraded", "missing"]


class Coverage(Record):
    """How many of a period's minutes carry each mark."""

    good: Count = 0
    degraded: Count = 0
    missing: Count = 0

    @property
    def mark(self) -> Mark:
        """The mark of a total over the period. One doubtful minute is enough to degrade it."""
        if not self.good and not self.degraded:
            return "missing"
        return "degraded" if self.degraded or self.missing else "good"


class Total(Record):
    line: str
    label: str  # the class
    direction: str
    count: Count


class Counts(CameraMessage):
    """A camera's totals for today. With the mark `missing` they are unknown, not zero."""

    topic = Topic.COUNTS

    since_s: float  # the last midnight in the site's time zone
    mark: Mark
    coverage: Coverage
    lines: tuple[str, ...]  # every line now drawn, crossed or not
    totals: tuple[Total, ...]  # those above zero


class Crossed(Record):
    line: str
    direction: str
    at_s: float


class Stay(Record):
    zone: str
    dwell_s: float


class Event(CameraMessage):
    """One object's time in view. It is published as it starts and again as it ends."""

    topic = Topic.EVENT

    id: Count
    label: str  # the class
    score: float
    start_s: float
    end_s: float | None  # None at the start
    lost: bool = False  # the camera stopped seeing at `end_s`, so the object may have stayed
    placed: bool = True  # if not, all that is known of its times is that they were no later
    crossings: tuple[Crossed, ...] = ()
    zones: tuple[Stay, ...] = ()
