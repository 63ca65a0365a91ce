"""When an object has crossed a line."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from common.layout import Direction, Line, Point

# How far past the line an object must get, in heights of its box. After one crossing it must go
# much further to make another, so that a box that jitters on the line counts once at most.
FIRST_MARGIN, LATER_MARGIN = 0.05, 0.4
_END_PX = 0.5  # or rounding would decide where a line ends on the border


class Segment(NamedTuple):
    """A line in source pixels, where distances mean the same in every direction."""

    start: Point
    heading: Point  # of length 1
    length: float

    @classmethod
    def of(cls, line: Line, size: tuple[int, int]) -> Self:
        width, height = size
        x, y = (line.end[0] - line.start[0]) * width, (line.end[1] - line.start[1]) * height
        length = math.hypot(x, y)
        start = line.start[0] * width, line.start[1] * height
        return cls(start, (x / length, y / length), length)

    def place(self, point: Point) -> Point:
        """How far along the line `point` is, and how far to its right."""
        x, y = point[0] - self.start[0], point[1] - self.start[1]
        return x * self.heading[0] + y * self.heading[1], y * self.heading[0] - x * self.heading[1]

    def passage(self, before: Point, after: Point) -> Direction | None:
        """The way that a move between two `place`s passes between the ends, if it does."""
        if (before[1] > 0) == (after[1] > 0):
            return None
        along = before[0] + (after[0] - before[0]) * before[1] / (before[1] - after[1])
        if not -_END_PX <= along <= self.length + _END_PX:
            return None
        return "forward" if after[1] > 0 else "backward"


class Passage(NamedTuple):
    direction: Direction
    time_s: float


@dataclass
class Gate:
    """One object's dealings with one line."""

    segment: Segment
    place: Point
    time_s: float
    pending: Passage | None = None  # it has passed, but is not yet clear
    counted: Direction | None = None  # its last crossing

    def move(self, point: Point, height: float, time_s: float) -> Passage | None:
        before, self.place = self.place, self.segment.place(point)
        before_s, self.time_s = self.time_s, time_s
        if direction := self.segment.passage(before, self.place):
            share = before[1] / (before[1] - self.place[1])
            turned_back = self.pending and self.pending.direction != direction
            passed_s = before_s + share * (time_s - before_s)
            self.pending = None if turned_back else Passage(direction, passed_s)
        if (passage := self.pending) is None:
            return None
        clearance = self.place[1] if passage.direction == "forward" else -self.place[1]
        if clearance < height * (LATER_MARGIN if self.counted else FIRST_MARGIN):
            return None
        self.counted, self.pending = passage.direction, None
        return passage

    def leave(self) -> Passage | None:
        """An object that vanishes just past the line has crossed it."""
        return None if self.counted else self.pending
