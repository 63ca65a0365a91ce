"""The census: tracks go in; events, crossings, visits and occupancy come out.

It owns no socket, file or clock, so the daemon, `tandem run` and the benchmark drive one object.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from appliance.core import Outcome
from appliance.counting.events import Event, Ground
from appliance.counting.hindsight import MEMORY_S, PART_SHARE, Hindsight, Sighting, Trail, met
from common.boxes import Detections, Tracks, areas, intersections, iou, same_kind
from common.frames import Frame
from common.layout import Layout
from common.messages.counting import EventStart, Fact

# How long an event waits for another track to take it up, and how long it counts as present.
MOVING_WAIT_S, PARKED_WAIT_S = MEMORY_S, 120.0
MOVING_PRESENT_S, PARKED_PRESENT_S = 0.5, 15.0
_SAME_PLACE_IOU = 0.5


class _Origin(NamedTuple):
    """A new track, as its keyframe had it."""

    keyframe: int
    sighting: Sighting
    score: float
    class_id: int
    whole: bool  # no part of another detection


class Census:
    def __init__(self, layout: Layout) -> None:
        # The event of each track that an answer placed just before the last step.
        self.confirmed: dict[int | None, int] = {}
        self._layout = layout
        self._ground = Ground.of(layout, (1, 1))
        self._hindsight = Hindsight()
        self._events: dict[int, Event] = {}  # by their latest track
        self._origins: dict[int, _Origin] = {}
        self._newborn: list[int] = []  # since the last step
        self._numbers = count(1)
        self._shown_before = Tracks()
        self._now_s = 0.0
        self._answered = False

    def redraw(self, layout: Layout) -> list[Fact]:
        self._layout, self._ground = layout, Ground.of(layout, self._ground.size)
        return [fact for event in self._events.values() for fact in event.redraw(self._ground)]

    def learn(self, outcome: Outcome) -> None:
        self._answered = True
        self._newborn += outcome.origins
        found, taken_s = outcome.detections, self._now_s - outcome.handling_s - outcome.waiting_s
        for track, box in outcome.origins.items():
            row = int(iou(box[None], found.boxes).argmax())
            score, class_id = float(found.scores[row]), int(found.classes[row])
            whole = not _is_part(found, row)
            self._origins[track] = _Origin(
                outcome.frame, Sighting(taken_s, box), score, class_id, whole
            )

    def step(
        self, frame: Frame, tracks: Tracks | None, alive: Collection[int], *, keyframe: bool
    ) -> list[Fact]:
        """`tracks` are on show, or None if unknown. Those `alive` may be shown again."""
        facts = []
        if frame.size != self._ground.size:
            facts, self._ground = self.abandon(), Ground.of(self._layout, frame.size)
        self._now_s, self.confirmed = frame.time_s, {}
        self._hindsight.add(frame, tracks or Tracks(), keyframe=keyframe)
        if tracks is None:
            return facts + self.wait(frame.time_s)
        facts += self._follow(tracks)
        for track in self._newborn:
            if track not in alive and self._origins[track].whole:
                facts += self._admit_departed(track, tracks)
        self._origins = {track: self._origins[track] for track in self._origins if track in alive}
        self._answered, self._newborn, self._shown_before = False, [], tracks
        return facts + self._expire(frame.time_s, alive)

    def wait(self, now_s: float) -> list[Fact]:
        """Let time pass while the camera cannot know what is there."""
        for event in self._events.values():
            event.lost = True
        return self._expire(now_s, ())

    def abandon(self) -> list[Fact]:
        """End every event, because this view is over."""
        self._hindsight, self._origins, self._newborn = Hindsight(), {}, []
        return self.wait(np.inf)

    def occupancy(self, zone: str | None = None) -> dict[str, int]:
        """Objects by class, in a zone or the whole picture. A short miss changes nothing."""
        return Counter(
            event.class_name
            for event in self._events.values()
            if self._now_s - event.seen_s < (PARKED_PRESENT_S if event.parked else MOVING_PRESENT_S)
            and (zone is None or zone in event.zones)
        )

    def _follow(self, tracks: Tracks) -> Iterator[Fact]:
        columns = tracks.ids.tolist(), tracks.boxes, tracks.scores.tolist(), tracks.classes.tolist()
        for row, (track, box, score, class_id) in enumerate(zip(*columns, strict=True)):
            present = Sighting(self._now_s, box)
            if track not in self._events:
                if not self._answered or _is_part(tracks, row):
                    continue
                bereft = self._bereft(class_id, tracks)
                trail = self._trail(track, present, bereft)
                yield from self._admit(track, trail, bereft, score, class_id)
            event = self._events[track]
            event.note(class_id, score)
            if self._answered:
                event.confirm(present)
                self.confirmed[track] = event.number
            yield from event.move(present)

    def _trail(self, track: int, present: Sighting, bereft: Collection[int]) -> Trail:
        trail = Trail([present])
        if origin := self._origins.pop(track, None):
            trail = self._hindsight.trace(origin.keyframe, origin.sighting, present.box, bereft)
        if trail.met not in bereft:  # two tracks may take turns on one object
            trail.met = met(present.box, self._shown_before, bereft)
        return trail

    def _admit_departed(self, track: int, tracks: Tracks) -> Iterator[Fact]:
        """It left the picture while its first keyframe was away, so it was never on show."""
        origin = self._origins[track]
        bereft = self._bereft(origin.class_id, tracks)
        trail = self._hindsight.trace(origin.keyframe, origin.sighting, None, bereft)
        if trail.met is None or trail.met in bereft:
            yield from self._admit(track, trail, bereft, origin.score, origin.class_id)
            self.confirmed[track] = self._events[track].number

    def _admit(
        self, track: int, trail: Trail, bereft: dict[int, Event], score: float, class_id: int
    ) -> Iterator[Fact]:
        """Give a new track the event of the object that it is on, or else a new one."""
        if (former := _former_track(trail, bereft)) is not None:
            event = self._events.pop(former)
        else:
            event = Event(next(self._numbers), trail.sightings[0], class_id, self._ground)
            event.note(class_id, score)
            yield EventStart(
                event=event.number,
                at_s=event.seen_s,
                class_name=event.class_name,
                score=event.best_score,
            )
        self._events[track] = event
        self._hindsight.claim(track, trail)
        for sighting in trail.sightings:
            if event.seen_s <= sighting.time_s <= self._now_s:
                yield from event.move(sighting)

    def _bereft(self, class_id: int, tracks: Tracks) -> dict[int, Event]:
        """The events of this kind of object whose tracks are not on show."""
        shown = set(tracks.ids.tolist())
        hidden = [(track, event) for track, event in self._events.items() if track not in shown]
        classes = np.array([event.class_id for _, event in hidden], int)
        return dict(compress(hidden, same_kind(np.array([class_id]), classes)[0]))

    def _expire(self, now_s: float, alive: Collection[int]) -> list[Fact]:
        over = [
            track
            for track, event in self._events.items()
            if track not in alive
            and now_s - event.seen_s > (PARKED_WAIT_S if event.parked else MOVING_WAIT_S)
        ]
        return [fact for track in over for fact in self._events.pop(track).end()]


def _former_track(trail: Trail, bereft: dict[int, Event]) -> int | None:
    for track, event in bereft.items():
        if event.parked and event.rests_at(trail.sightings[-1].box) > _SAME_PLACE_IOU:
            return track
    return trail.met if trail.met in bereft else None


def _is_part(found: Tracks | Detections, row: int) -> bool:
    """Detectors may box a roof as a second car. A real one is admitted once it is seen apart."""
    sizes, alike = areas(found.boxes), same_kind(found.classes[[row]], found.classes)[0]
    inside = intersections(found.boxes[[row]], found.boxes)[0] > PART_SHARE * sizes[row]
    return bool((inside & alike & (sizes > sizes[row])).any())
