"""One object's event: the lines that it crosses, the zones that it stays in, and its end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from appliance.counting.hindsight import Sighting
from appliance.counting.lines import Gate, Passage, Segment
from common.boxes import Floats, iou
from common.classes import CLASS_NAMES
from common.layout import Layout, Point, Region
from common.messages.counting import Crossing, EventEnd, Fact, Visit
from common.regions import contains

PARKED_AFTER_S = 3.0
ZONE_GRACE_S = 1.0  # a shorter step outside a zone does not end the visit
_STILL_IOU = 0.7
_DRAGGED_IOU = 0.2
_BORDER_PX = 2
_LEAST_SHARE_IN_VIEW = 0.6


class Ground(NamedTuple):
    """A layout in source pixels."""

    lines: dict[str, Segment]
    zones: dict[str, Floats]
    masks: list[Floats]
    size: tuple[int, int]

    @classmethod
    def of(cls, layout: Layout, size: tuple[int, int]) -> Self:
        def outline(region: Region) -> Floats:
            return np.multiply(region.corners, size).astype(np.float32)

        return cls(
            {line.name: Segment.of(line, size) for line in layout.lines},
            {zone.name: outline(zone) for zone in layout.zones},
            [outline(mask) for mask in layout.masks],
            size,
        )


@dataclass
class _Stay:
    outline: Floats
    since_s: float
    until_s: float


class Event:
    """It may outlast its track, and be taken up by another."""

    def __init__(self, number: int, first: Sighting, class_id: int, ground: Ground) -> None:
        self.number = number
        self.class_id = class_id
        self.best_score = 0.0
        self.seen_s = first.time_s
        self.anchor = first  # where answers have found it, and since when
        self.parked = False
        self.lost = False  # the camera has been blind since it was last seen
        self.zones: set[str] = set()  # those that it stands in
        self._ground = ground
        self._foot = 0.0, 0.0
        self._whole_area = 0.0  # of its box, before a border cut it
        self._gates: dict[str, Gate] = {}
        self._stays: dict[str, _Stay] = {}

    @property
    def class_name(self) -> str:
        return CLASS_NAMES[self.class_id]

    def note(self, class_id: int, score: float) -> None:
        self.class_id = class_id
        self.best_score = max(self.best_score, round(min(score, 1), 3))

    def rests_at(self, box: Floats) -> float:
        """The IoU of `box` with where it was last found."""
        return float(iou(box[None], self.anchor.box[None])[0, 0])

    def confirm(self, sighting: Sighting) -> None:
        """An answer has just found it here."""
        if self.rests_at(sighting.box) < _STILL_IOU:
            self.anchor = sighting
        self.parked = sighting.time_s - self.anchor.time_s >= PARKED_AFTER_S

    def move(self, sighting: Sighting) -> Iterator[Fact]:
        time_s, box = sighting
        if self.parked:
            # Passing light drags a parked box about, so only an answer can move it a little.
            if (overlap := self.rests_at(box)) > _DRAGGED_IOU:
                box = self.anchor.box
            elif not overlap:
                self.anchor, self.parked = sighting, False
        self.seen_s, self.lost = time_s, False
        left, top, right, bottom = box.tolist()  # plain numbers, since this runs on every frame
        foot = self._foot = self._foot_of(left, top, right, bottom)
        if not any(contains(mask, foot) for mask in self._ground.masks):
            yield from self._pass_lines(foot, bottom - top)
            yield from self._pass_zones(foot)

    def redraw(self, ground: Ground) -> Iterator[Fact]:
        """Keep the dealings with shapes that are as they were, and close the rest."""
        self._ground = ground
        gates = self._gates.items()
        self._gates = {name: gate for name, gate in gates if ground.lines.get(name) == gate.segment}
        for name, stay in list(self._stays.items()):
            if not np.array_equal(ground.zones.get(name, ()), stay.outline):
                yield self._leave(name)

    def end(self) -> Iterator[Fact]:
        for name, gate in self._gates.items():
            if not self.parked and (passage := gate.leave()):
                yield self._crossing(name, passage)
        yield from map(self._leave, list(self._stays))
        yield EventEnd(
            event=self.number,
            at_s=self.seen_s,
            class_name=self.class_name,
            score=self.best_score,
            lost=self.lost,
        )

    def _foot_of(self, left: float, top: float, right: float, bottom: float) -> Point:
        """What is left of a departing box slides along the border, where the object never went."""
        width, height = self._ground.size
        cut_below, cut_aside = height - bottom < _BORDER_PX, min(left, width - right) < _BORDER_PX
        area = (right - left) * (bottom - top)
        self._whole_area = max(area, self._whole_area) if cut_below or cut_aside else area
        x, y = (left + right) / 2, bottom
        if area < _LEAST_SHARE_IN_VIEW * self._whole_area:
            return self._foot[0] if cut_below else x, self._foot[1] if cut_aside else y
        return x, y

    def _pass_lines(self, foot: Point, height: float) -> Iterator[Fact]:
        for name, segment in self._ground.lines.items():
            if name not in self._gates:
                self._gates[name] = Gate(segment, segment.place(foot), self.seen_s)
            elif passage := self._gates[name].move(foot, height, self.seen_s):
                yield self._crossing(name, passage)

    def _pass_zones(self, foot: Point) -> Iterator[Fact]:
        for name, outline in self._ground.zones.items():
            if contains(outline, foot):
                stay = self._stays.setdefault(name, _Stay(outline, self.seen_s, self.seen_s))
                stay.until_s = self.seen_s
                self.zones.add(name)
            elif name in self._stays:
                self.zones.discard(name)
                if self.seen_s - self._stays[name].until_s > ZONE_GRACE_S:
                    yield self._leave(name)

    def _crossing(self, line: str, passage: Passage) -> Crossing:
        return Crossing(
            event=self.number,
            at_s=passage.time_s,
            class_name=self.class_name,
            line=line,
            direction=passage.direction,
        )

    def _leave(self, zone: str) -> Visit:
        stay = self._stays.pop(zone)
        self.zones.discard(zone)
        return Visit(
            event=self.number,
            at_s=stay.since_s,
            class_name=self.class_name,
            zone=zone,
            dwell_s=stay.until_s - stay.since_s,
        )
