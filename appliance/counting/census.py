"""The census: tracks go in; events, crossings, visits and occupancy come out.

It owns no socket, file or clock, so the daemon, `tandem run` and the benchmark drive one object.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count

import numpy as np

from appliance.core import Outcome
from appliance.counting.events import Event, Ground
from appliance.counting.hindsight import MEMORY_S, PART_SHARE, Hindsight, Sighting, Trail
from common.boxes import Tracks, areas, intersections, same_kind
from common.frames import Frame
from common.layout import Layout
from common.messages.counting import EventStart, Fact

# How long an event waits for another track to take it up, and how long it counts as present.
MOVING_WAIT_S, PARKED_WAIT_S = MEMORY_S, 120.0
MOVING_PRESENT_S, PARKED_PRESENT_S = 0.5, 15.0
_SAME_PLACE_IOU = 0.5
_SPARE_NUMBERS = 2**40  # for a track that returns after its event has ended


class Census:
    def __init__(self, layout: Layout) -> None:
        # The event of each track that an answer placed just before the last step.
        self.confirmed: dict[int | None, int] = {}
        self._layout = layout
        self._size = (1, 1)
        self._ground = Ground.of(layout, self._size)
        self._hindsight = Hindsight()
        self._events: dict[int, Event] = {}  # by their latest track
        self._origins: dict[int, tuple[int, Sighting]] = {}
        self._spare_numbers = count(_SPARE_NUMBERS)
        self._now_s = 0.0
        self._answered = False

    def redraw(self, layout: Layout) -> list[Fact]:
        self._layout, self._ground = layout, Ground.of(layout, self._size)
        return [fact for event in self._events.values() for fact in event.redraw(self._ground)]

    def learn(self, outcome: Outcome) -> None:
        self._answered = True
        taken_s = self._now_s - outcome.handling_s - outcome.waiting_s
        for track, box in outcome.origins.items():
            self._origins[track] = outcome.frame, Sighting(taken_s, box)

    def step(
        self, frame: Frame, tracks: Tracks | None, alive: Collection[int], *, keyframe: bool
    ) -> list[Fact]:
        """`tracks` are on show, or None if unknown. Those `alive` may be shown again."""
        facts = []
        if frame.size != self._size:
            facts, self._size = self.abandon(), frame.size
            self.redraw(self._layout)
        self._now_s, self.confirmed = frame.time_s, {}
        self._origins = {track: self._origins[track] for track in self._origins if track in alive}
        self._hindsight.add(frame, tracks or Tracks(), keyframe=keyframe)
        if tracks is None:
            return facts + self.wait(frame.time_s)
        facts += self._follow(tracks)
        self._answered = False
        return facts + self._expire(frame.time_s, alive)

    def wait(self, now_s: float) -> list[Fact]:
        """Let time pass while the camera cannot know what is there."""
        for event in self._events.values():
            event.lost = True
        return self._expire(now_s, ())

    def abandon(self) -> list[Fact]:
        """End every event, because this view is over."""
        self._hindsight = Hindsight()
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
        shown, scores = tracks.ids.tolist(), tracks.scores.clip(0, 1).tolist()
        for track, box, score, class_id in zip(
            shown, tracks.boxes, scores, tracks.classes.tolist(), strict=True
        ):
            present = Sighting(self._now_s, box)
            if track not in self._events:
                if not self._answered or _is_part(tracks, shown.index(track)):
                    continue
                yield from self._admit(track, present, score, class_id, shown)
            event = self._events[track]
            event.class_id, event.best_score = class_id, max(event.best_score, round(score, 3))
            if self._answered:
                event.confirm(present)
                self.confirmed[track] = event.number
            yield from event.move(present)

    def _admit(
        self, track: int, present: Sighting, score: float, class_id: int, shown: list[int]
    ) -> Iterator[Fact]:
        """Give a new track the event of the object that it is on, or else a new one."""
        origin = self._origins.pop(track, None)
        trail = self._hindsight.trace(*origin, present) if origin else Trail([present])
        if (former := self._former_track(trail, class_id, shown)) is not None:
            event = self._events.pop(former)
        else:
            first = trail.sightings[0]
            number = track if origin else next(self._spare_numbers)
            event = Event(number, first, class_id, self._ground)
            yield EventStart(
                event=number, at_s=first.time_s, class_name=event.class_name, score=round(score, 3)
            )
        self._events[track] = event
        for sighting in trail.sightings:
            if event.seen_s <= sighting.time_s <= present.time_s:
                yield from event.move(sighting)

    def _former_track(self, trail: Trail, class_id: int, shown: list[int]) -> int | None:
        origin = trail.sightings[-1].box
        for track, event in self._events.items():
            if track in shown:
                continue
            waits_here = event.parked and event.rests_at(origin) > _SAME_PLACE_IOU
            alike = same_kind(np.array([class_id]), np.array([event.class_id]))[0, 0]
            if alike and (waits_here or track == trail.met):
                return track
        return None

    def _expire(self, now_s: float, alive: Collection[int]) -> list[Fact]:
        over = [
            track
            for track, event in self._events.items()
            if track not in alive
            and now_s - event.seen_s > (PARKED_WAIT_S if event.parked else MOVING_WAIT_S)
        ]
        return [fact for track in over for fact in self._events.pop(track).end()]


def _is_part(tracks: Tracks, row: int) -> bool:
    """Detectors may box a roof as a second car. A real one is admitted once it is seen apart."""
    sizes, alike = areas(tracks.boxes), same_kind(tracks.classes[[row]], tracks.classes)[0]
    inside = intersections(tracks.boxes[[row]], tracks.boxes)[0] > PART_SHARE * sizes[row]
    return bool((inside & alike & (sizes > sizes[row])).any())
