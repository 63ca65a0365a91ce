"""Counting at lines over a replay, with the census and the judge of a live camera."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import ValidationError

from appliance.core import Answer, Camera
from appliance.counting.census import Census
from appliance.counting.quality import LATE_ANSWER_S, Judge, lighting
from appliance.policies.rules import Interval
from common.boxes import Floats, Tracks
from common.errors import TandemError
from common.frames import Frame
from common.layout import MAX_SHAPES, Layout, Line, Point
from common.messages.counting import Crossing, Fact, Minute
from lab.detecting import Detect
from lab.replay import Answered, Handled


def read_lines(texts: Sequence[str], size: tuple[int, int]) -> Layout:
    """Lines from `x1,y1,x2,y2` in source pixels, each named by its text."""
    lines = {line.name: line for line in (_read_line(text, size) for text in texts)}
    if len(lines) > MAX_SHAPES:
        raise TandemError(f"--line may be given {MAX_SHAPES} times at most")
    return Layout(lines=tuple(lines.values()))


def _read_line(text: str, size: tuple[int, int]) -> Line:
    try:
        numbers = [float(cell) for cell in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != 4 or not all(abs(number) < 1e6 for number in numbers):
        raise TandemError(f"--line takes four numbers, x1,y1,x2,y2, not {text!r}")
    name = ",".join(f"{number:g}" for number in numbers)
    if max(numbers) <= 1 and min(numbers) >= 0:
        raise TandemError(f"--line {name} must be in pixels, not in fractions of the picture")
    if not (ends := _in_picture(*np.reshape(numbers, (2, 2)) / size)):
        raise TandemError(f"--line {name} lies outside the picture, which is {size[0]}x{size[1]}")
    try:
        return Line(name=name, start=ends[0], end=ends[1])
    except ValidationError:
        raise TandemError(f"--line {name} is too short: its ends must be apart") from None


def _in_picture(start: Floats, end: Floats) -> list[Point]:
    """The ends of the part of a line that lies in the unit square, if any does."""
    first, last = 0.0, 1.0
    for origin, stride in zip(start.tolist(), (end - start).tolist(), strict=True):
        if stride:
            enters, leaves = sorted((-origin / stride, (1 - origin) / stride))
            first, last = max(first, enters), min(last, leaves)
        elif not 0 <= origin <= 1:
            return []
    ends = ((start + share * (end - start)).clip(0, 1).tolist() for share in (first, last))
    return [(x, y) for x, y in ends] if first <= last else []


class Crossings:
    """Pass one camera's replay through `watch`. The results are complete once that has ended."""

    def __init__(self, camera: Camera, layout: Layout, detect: Detect) -> None:
        self.layout = layout
        self.minutes: list[Minute] = []
        self._camera, self._detect = camera, detect
        self._census, self._judge = Census(layout), Judge(0)
        self._crossings: list[tuple[Crossing, int | None]] = []  # each with its track
        self._tracks: dict[int, int | None] = {}  # of each event
        self._times_s: list[float] = []
        self._numbers: list[int] = []

    def watch(self, events: Iterable[Handled | Answered]) -> Iterator[Handled | Answered]:
        last = None
        for event in events:
            if isinstance(event, Handled):
                self._see(event)
                last = event
            elif event.outcome:
                self._census.learn(event.outcome)
                self._judge.learn(event.outcome)
            yield event
        if last:
            self._finish(last)

    def rows(self) -> list[dict[str, Any]]:
        """Each crossing, at the first frame in which its object is past the line."""
        last = len(self._times_s) - 1
        return [
            {
                "frame": self._numbers[bisect_left(self._times_s, crossing.at_s, hi=last)],
                "id": track,
                "class": crossing.class_name,
                "direction": crossing.direction,
                "line": crossing.line,
            }
            for crossing, track in sorted(self._crossings, key=lambda pair: pair[0].at_s)
        ]

    def totals(self, line: str, direction: str) -> Counter[str]:
        """By class."""
        return Counter(
            crossing.class_name
            for crossing, _ in self._crossings
            if (crossing.line, crossing.direction) == (line, direction)
        )

    def _see(self, event: Handled) -> None:
        frame, judge = event.frame, self._judge
        self._times_s.append(frame.time_s)
        self._numbers.append(frame.number)
        self._take_census(frame, event.tracks, keyframe=event.step.keyframe)
        judge.step(frame, replace(event.step, tracks=event.tracks), self._camera.unanswered)
        # The first frame is a keyframe, so a short wait for its answer hides nothing.
        if event.tracks is not None or frame.time_s > LATE_ANSWER_S:
            judge.tick(frame.time_s, lighting(frame.grey))
            self.minutes += judge.minutes(0)

    def _finish(self, last: Handled) -> None:
        """Ask about the last frame too, since no later keyframe can find what has just entered."""
        camera, frame, now_s = self._camera, last.frame, last.done_s
        camera.policy = Interval(1)
        step = camera.step(frame, now_s)
        self._take_census(frame, step.tracks, keyframe=step.keyframe)
        if step.keyframe and not last.step.keyframe:
            answer = Answer(frame.number, self._detect(frame).detections)
            if outcome := camera.receive(answer, now_s):
                self._census.learn(outcome)
                self._take_census(frame, camera.tracks(now_s), keyframe=False)
        self._enter(self._census.abandon())
        self._judge.tick(frame.time_s)
        self.minutes += self._judge.minutes(0, cut=True)

    def _take_census(self, frame: Frame, tracks: Tracks | None, *, keyframe: bool) -> None:
        facts = self._census.step(frame, tracks, self._camera.identities(), keyframe=keyframe)
        self._tracks |= {event: track for track, event in self._census.confirmed.items()}
        self._enter(facts)

    def _enter(self, facts: Iterable[Fact]) -> None:
        crossings = (fact for fact in facts if isinstance(fact, Crossing))
        self._crossings += [(crossing, self._tracks[crossing.event]) for crossing in crossings]
