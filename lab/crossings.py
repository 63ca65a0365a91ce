"""Counting at lines over a replay, with the census and the judge of a live camera."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from appliance.core import Camera
from appliance.counting.census import Census
from appliance.counting.quality import Judge, lighting
from common.errors import TandemError
from common.layout import MAX_SHAPES, Layout, Line
from common.messages.counting import Crossing, Fact, Minute
from lab.replay import Answered, Handled


def read_lines(texts: Sequence[str], size: tuple[int, int]) -> Layout:
    """Lines from `x1,y1,x2,y2` in source pixels, each named by its text."""
    lines = {line.name: line for line in (_read_line(text, size) for text in texts)}
    if len(lines) > MAX_SHAPES:
        raise TandemError(f"--line may be given {MAX_SHAPES} times at most")
    return Layout(lines=tuple(lines.values()))


def _read_line(text: str, size: tuple[int, int]) -> Line:
    width, height = size
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        raise TandemError(f"--line takes four numbers, x1,y1,x2,y2, not {text!r}") from None
    if not all(0 <= x <= width and 0 <= y <= height for x, y in ((x1, y1), (x2, y2))):
        raise TandemError(f"--line {text} must lie within the picture, which is {width}x{height}")
    name = ",".join(f"{number:g}" for number in (x1, y1, x2, y2))
    try:
        return Line(name=name, start=(x1 / width, y1 / height), end=(x2 / width, y2 / height))
    except ValidationError:
        raise TandemError(f"--line {text} is too short: its ends must be apart") from None


class Crossings:
    """Pass one camera's replay through `watch`. The results are complete once that has ended."""

    def __init__(self, camera: Camera, layout: Layout) -> None:
        self.layout = layout
        self.facts: list[Fact] = []
        self._camera = camera
        self._times_s: list[float] = []
        self._numbers: list[int] = []

    def watch(self, events: Iterable[Handled | Answered]) -> Iterator[Handled | Answered]:
        camera, census, judge = self._camera, Census(self.layout), Judge(0)
        for event in events:
            if isinstance(event, Handled):
                frame, keyframe = event.frame, event.step.keyframe
                self._times_s.append(frame.time_s)
                self._numbers.append(frame.number)
                self.facts += census.step(
                    frame, event.tracks, camera.identities(), keyframe=keyframe
                )
                judge.step(frame, event.step, camera.unanswered)
                judge.tick(frame.time_s, lighting(frame.grey))
                self.facts += judge.minutes(0)
            elif event.outcome:
                census.learn(event.outcome)
                judge.learn(event.outcome)
            yield event
        self.facts += [*census.abandon(), *judge.minutes(0, cut=True)]

    @property
    def minutes(self) -> list[Minute]:
        return [fact for fact in self.facts if isinstance(fact, Minute)]

    def rows(self) -> list[dict[str, Any]]:
        """Each crossing, at the first frame in which its object is past the line."""
        crossings = [fact for fact in self.facts if isinstance(fact, Crossing)]
        last = len(self._times_s) - 1
        return [
            {
                "frame": self._numbers[bisect_left(self._times_s, crossing.at_s, hi=last)],
                "id": crossing.event,
                "class": crossing.class_name,
                "direction": crossing.direction,
                "line": crossing.line,
            }
            for crossing in sorted(crossings, key=lambda crossing: crossing.at_s)
        ]

    def totals(self, line: str, direction: str) -> Counter[str]:
        """By class."""
        return Counter(
            fact.class_name
            for fact in self.facts
            if isinstance(fact, Crossing) and (fact.line, fact.direction) == (line, direction)
        )
