"""Where a new track was before the answer that found it: it may have crossed a line already."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from appliance.tracking import flow
from appliance.tracking.stills import Still, shrunk
from common.boxes import Floats, Tracks, areas, intersections, iou
from common.frames import Frame

MEMORY_S = 4.0
PART_SHARE = 0.8  # of a box, inside another
_INTERVAL_S = 0.06
_LATE_S = 0.5  # up to here a straight line will do, from the keyframe to the present
_MOST_STILLS = 64
_PIXELS = 150_000
_LEAST_TRUST = 0.2
_LEAST_SHARE_IN_VIEW = 0.45
_SAME_OBJECT_IOU = 0.4
_HEIR_SHARE = 0.5  # of the smaller box, in common with a track that has just lost its object


class Sighting(NamedTuple):
    time_s: float
    box: Floats  # in source pixels


@dataclass
class Trail:
    """A track's way up to its first answer."""

    sightings: list[Sighting] = field(default_factory=list)  # oldest first
    met: int | None = None  # the track that was on the same object where the trail begins


class _Seen(NamedTuple):
    still: Still
    tracks: Tracks  # only their ids and boxes


class Hindsight:
    """Keeps the last seconds as small pictures, and follows boxes through them."""

    def __init__(self) -> None:
        self._past: deque[_Seen] = deque(maxlen=_MOST_STILLS)
        self._step = 1

    def add(self, frame: Frame, tracks: Tracks, *, keyframe: bool) -> None:
        since_s = frame.time_s - self._past[-1].still.time_s if self._past else np.inf
        if since_s <= (0 if keyframe else _INTERVAL_S):
            return
        picture, self._step = frame.grey, 1
        while picture.size > _PIXELS and min(picture.shape) > 1:  # halving is OpenCV's quick way
            picture, self._step = shrunk(picture, 2), 2 * self._step
        self._past.append(_Seen(Still(frame.number, frame.time_s, picture), tracks))
        while self._past[0].still.time_s < frame.time_s - MEMORY_S:
            self._past.popleft()

    def trace(
        self, keyframe: int, origin: Sighting, present: Floats | None, bereft: Collection[int]
    ) -> Trail:
        """Back from `origin`, until the object is lost, out of the picture or someone else's.

        If the answer was late, or the object has gone and has no `present` box, it is followed
        forwards too.
        """
        past = list(self._past)
        numbers = [seen.still.number for seen in past]
        if keyframe not in numbers:
            return Trail([origin])
        start = numbers.index(keyframe)
        origin = Sighting(past[start].still.time_s, origin.box)
        onward = []
        if present is None or past[-1].still.time_s - origin.time_s > _LATE_S:
            onward = [sighting for sighting, _ in self._walk(past[start:], origin, origin)][1:]
            later = onward[0] if onward else origin
        else:
            later = Sighting(past[-1].still.time_s, present)
        trail = Trail(onward)
        for sighting, tracks in self._walk(past[start::-1], origin, later):
            trail.sightings.insert(0, sighting)
            trail.met = met(sighting.box, tracks, bereft)
            if trail.met is not None:
                break
        return trail

    def claim(self, track: int, trail: Trail) -> None:
        """Enter `track` along its trail, so that a later answer cannot count that way again."""
        boxes = dict(trail.sightings)
        for index, (still, tracks) in enumerate(list(self._past)):
            if (box := boxes.get(still.time_s)) is not None:
                ids, all_boxes = np.append(tracks.ids, track), np.vstack([tracks.boxes, box])
                self._past[index] = _Seen(still, Tracks(ids, all_boxes))

    def _walk(
        self, way: Sequence[_Seen], origin: Sighting, later: Sighting
    ) -> Iterator[tuple[Sighting, Tracks]]:
        """From `origin`, which is in the first picture. `later` gives a first velocity."""
        yield origin, way[0].tracks
        limits = np.tile(way[0].still.picture.shape[::-1], 2)
        box: Floats = (origin.box[None] / self._step).astype(np.float32)
        velocity: Floats = np.zeros((1, 3), np.float32)
        if ahead_s := later.time_s - origin.time_s:
            velocity[0, :2] = (later.box - origin.box).reshape(2, 2).mean(0) / self._step / ahead_s
        for (before, _), (after, tracks) in pairwise(way):
            elapsed_s = after.time_s - before.time_s
            expected = velocity * elapsed_s
            motion, trust = flow.follow(before.picture, after.picture, box, expected, levels=3)
            box, velocity = flow.moved(box, motion), (velocity + motion / elapsed_s) / 2
            visible = box.clip(0, limits)
            if trust[0] < _LEAST_TRUST or areas(visible) <= _LEAST_SHARE_IN_VIEW * areas(box):
                return
            yield Sighting(after.time_s, visible[0] * self._step), tracks


def met(box: Floats, tracks: Tracks, bereft: Collection[int]) -> int | None:
    """The track whose box is much the same as `box`, or encloses it.

    `bereft` tracks have lost their objects since, so they come first and need less in common.
    """
    row = box[None]
    shared = intersections(row, tracks.boxes)[0]
    if not shared.any():
        return None
    overlaps, smaller = iou(row, tracks.boxes)[0], np.minimum(areas(row), areas(tracks.boxes))
    heir = (shared > _HEIR_SHARE * smaller) & [track in bereft for track in tracks.ids.tolist()]
    same = heir | (overlaps > _SAME_OBJECT_IOU) | (shared > PART_SHARE * areas(row))
    return int(tracks.ids[(overlaps * same + heir).argmax()]) if same.any() else None
