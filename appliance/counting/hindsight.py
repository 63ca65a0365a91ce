"""Where a new track was before the keyframe that found it: it may have crossed a line already."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from appliance.tracking import flow
from appliance.tracking.stills import Still, shrunk
from common.boxes import Floats, Tracks, areas, intersections, iou
from common.frames import Frame

MEMORY_S = 3.0
PART_SHARE = 0.8  # of a box, inside another
_INTERVAL_S = 0.06
_MOST_STILLS = 64
_PIXELS = 150_000
_LEAST_TRUST = 0.2
_LEAST_SHARE_IN_VIEW = 0.3
_SAME_OBJECT_IOU = 0.4


class Sighting(NamedTuple):
    time_s: float
    box: Floats  # in source pixels


@dataclass
class Trail:
    """A track's way up to its first keyframe."""

    sightings: list[Sighting] = field(default_factory=list)  # oldest first
    met: int | None = None  # the track that was on the same object where the trail begins


class Hindsight:
    """Keeps the last seconds as small pictures, and follows boxes backwards through them."""

    def __init__(self) -> None:
        self._past: deque[tuple[Still, Tracks]] = deque(maxlen=_MOST_STILLS)
        self._step = 1

    def add(self, frame: Frame, tracks: Tracks, *, keyframe: bool) -> None:
        if self._past and not keyframe and frame.time_s - self._past[-1][0].time_s < _INTERVAL_S:
            return
        self._step = min(math.ceil(math.sqrt(frame.grey.size / _PIXELS)), *frame.size)
        still = Still(frame.number, frame.time_s, shrunk(frame.grey, self._step))
        self._past.append((still, tracks))
        while self._past[0][0].time_s < frame.time_s - MEMORY_S:
            self._past.popleft()

    def trace(self, keyframe: int, origin: Sighting, present: Sighting) -> Trail:
        """Back from `origin`, until the object is lost, out of the picture or someone else's."""
        past = [entry for entry in self._past if entry[0].number <= keyframe]
        if not past or past[-1][0].number != keyframe:
            return Trail([origin])
        later = past[-1][0]
        limits = np.tile(later.picture.shape[::-1], 2)
        box = (origin.box[None] / self._step).astype(np.float32)
        velocity = self._velocity(origin.box, present.box, present.time_s - later.time_s)
        trail = Trail()
        for still, tracks in reversed(past):
            if elapsed_s := still.time_s - later.time_s:
                expected = velocity * elapsed_s
                motion, trust = flow.follow(later.picture, still.picture, box, expected, levels=3)
                box, later = flow.moved(box, motion), still
                velocity = (velocity + motion / elapsed_s) / 2
                in_view = areas(box.clip(0, limits)) > _LEAST_SHARE_IN_VIEW * areas(box)
                if trust[0] < _LEAST_TRUST or not in_view[0]:
                    break
            seen = box.clip(0, limits) * self._step
            trail.sightings.insert(0, Sighting(still.time_s, seen[0]))
            trail.met = _met(seen, tracks)
            if trail.met is not None:
                break
        return trail

    def _velocity(self, start: Floats, end: Floats, elapsed_s: float) -> Floats:
        velocity = np.zeros((1, 3), np.float32)
        if elapsed_s > 0:
            velocity[0, :2] = (end - start).reshape(2, 2).mean(0) / self._step / elapsed_s
        return velocity


def _met(box: Floats, tracks: Tracks) -> int | None:
    """The track whose box is much the same as `box`, or encloses it."""
    overlaps = iou(box, tracks.boxes)[0]
    encloses = intersections(box, tracks.boxes)[0] > PART_SHARE * areas(box)
    same = (overlaps > _SAME_OBJECT_IOU) | encloses
    return int(tracks.ids[(overlaps * same).argmax()]) if same.any() else None
