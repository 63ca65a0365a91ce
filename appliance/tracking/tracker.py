"""Tracks with lasting identities, moved by optical flow and corrected by late answers."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from appliance.tracking import flow, matching, newcomers, shapes
from appliance.tracking.history import History
from appliance.tracking.movement import Movement
from appliance.tracking.stills import Still, shrunk
from appliance.tracking.table import Table
from common.boxes import (
    Detections,
    Floats,
    Image,
    Ints,
    Mask,
    Tracks,
    areas,
    intersections,
    iou,
    same_kind,
)
from common.frames import Frame
from common.regions import feet, within
from common.reward import agreement

_WORKING_PIXELS = 300_000
# Flow is measured at most this often. Between measurements, boxes move on at their velocity.
_FLOW_INTERVAL_S = 0.06
_VELOCITY_MEMORY_S = 0.3
_LONGEST_GAP_S = 5.0
_LEAST_SHARE_IN_VIEW = 0.3
_MOST_COVERED = 0.85
_EXCUSING_COVER, _EXCUSED_S = 0.5, 1.5  # a detector may well miss what is half hidden
_FAITHFUL_IOU = 0.6  # a track this close to its detection has been following the right thing
_SURE_GAIN, _WEAK_GAIN = 0.9, 0.5  # how far a detection pulls such a track


@dataclass(frozen=True)
class Bookmark:
    """What the tracker needs to remember of a keyframe."""

    still: Still
    ids: Ints
    odometer: Floats
    moving: Image


@dataclass(frozen=True)
class Fusion:
    detections: Detections  # those outside the masks
    agreement: float
    unexplained: float
    origins: dict[int, Floats]


class Tracker:
    """Follows one run of frames of one size, starting with `first`."""

    def __init__(self, first: Frame, masks: Sequence[Floats], next_id: int) -> None:
        width, height = first.size
        self.next_id = next_id
        self._step = min(math.ceil(math.sqrt(width * height / _WORKING_PIXELS)), width, height)
        self._limits = np.array([width, height] * 2, np.float32) / self._step
        self._masks = masks
        self._frame = first
        self._keep_after: int | None = None
        self._still = Still(first.number, first.time_s, shrunk(first.grey, self._step))
        self._table = Table.empty()
        self._just_fused = False
        self._history = History()
        self._movement = Movement(self._still, masks)
        self._signs: dict[str, Any] | None = None
        self._last_keyframe = self.bookmark()

    def continues_with(self, frame: Frame) -> bool:
        gap_s = frame.time_s - self._frame.time_s
        return frame.size == self._frame.size and 0 <= gap_s < _LONGEST_GAP_S

    def mask(self, polygons: Sequence[Floats]) -> None:
        self._masks = polygons
        self._movement.mask(polygons)

    def keep_classes(self, ids: Collection[int]) -> None:
        self._table = self._table[np.isin(self._table.classes, list(ids))]

    def identities(self) -> set[int]:
        return set(self._table.ids.tolist())

    def advance(self, frame: Frame, keep_after: int | None) -> None:
        """Move on to `frame`. Answers may still come for frame `keep_after` and later ones."""
        self._frame, self._keep_after = frame, keep_after
        # A frame that came with an answer has had its share of work, so flow may wait a little.
        interval_s = _FLOW_INTERVAL_S * (2 if self._just_fused else 1)
        self._just_fused = False
        if frame.time_s - self._still.time_s >= interval_s:
            self._measure()

    def tracks(self) -> Tracks:
        table, now_s = self._table, self._frame.time_s
        boxes = self._clipped(
            flow.moved(table.boxes, table.velocity * (now_s - self._still.time_s))
        )
        # A box detected in this very frame is shown just as it was found.
        fresh = table.seen_s == now_s
        boxes[fresh] = table.boxes[fresh]
        shown = table.believed() & (fresh | (table.covered < _MOST_COVERED))
        if self._masks:
            shown &= ~self._masked(boxes)
        boxes = boxes[shown] * self._step
        return Tracks(table.ids[shown], boxes, table.scores[shown], table.classes[shown])

    def signs(self) -> dict[str, Any]:
        """How the tracking has gone since the last keyframe, as fields of the policy's state."""
        if self._signs is None:
            self._signs = self._read_signs()
        return self._signs

    def bookmark(self) -> Bookmark:
        """Note that the present frame is a keyframe."""
        if self._frame.time_s > self._still.time_s:
            self._measure()
        self._lost, self._departed, self._signs = 0.0, 0, None
        table, moving = self._table, self._movement.acknowledge()
        self._last_keyframe = Bookmark(self._still, table.ids, table.odometer, moving)
        return self._last_keyframe

    def fuse(self, answer: Detections, keyframe: Bookmark, *, overrule: bool) -> Fusion:
        """Correct the tracks by the answer to `keyframe`, or with `overrule` make them equal it."""
        answer = answer[~self._masked(answer.boxes / self._step)]
        found = (answer.sure() if overrule else answer).scaled(1 / self._step, 1 / self._step)
        found = replace(found, boxes=found.boxes.astype(np.float32))
        table, claimed = self._table, found.scores > found.sure_score
        sure = claimed if overrule else newcomers.convincing(found)

        since, size = self._motion_since(keyframe), self._limits[2:]
        then = self._clipped(flow.moved(table.boxes, -since))
        believed = table.believed()
        alike = same_kind(table.classes, found.classes)
        overlap = iou(then, found.boxes) * alike
        rows, columns = matching.by_overlap(overlap, believed, sure)

        # A faithful track knows the way to the present. Other detections are carried there by flow.
        motion, velocity = np.zeros((2, len(found), 3), np.float32)
        motion[columns], velocity[columns] = since[rows], table.velocity[rows]
        fit = np.zeros(len(found))
        fit[columns] = overlap[rows, columns]
        astray = sure & (fit < _FAITHFUL_IOU)
        doubtful = claimed & ~sure & (fit == 0) & newcomers.alone(found.boxes)
        carried = astray | doubtful
        motion[carried], velocity[carried] = self._history.carry(
            found.boxes[carried], velocity[carried], keyframe.still
        )
        # Posts and dummies do not walk.
        sure = sure | (doubtful & shapes.walking(found.boxes, np.hypot(*velocity[:, :2].T)))
        agreed = agreement(then[believed], found.boxes[sure])
        whole = shapes.completed(found, velocity, size)
        if keyframe.still.time_s < self._frame.time_s:
            whole += shapes.widening(found, velocity, size)
        now = flow.moved(whole, motion)
        alike[rows], alike[:, columns] = False, False
        rescued = matching.by_nearness(table.boxes, now, alike & sure)
        rows, columns = np.concatenate([(rows, columns), rescued], 1)

        gain = np.where(sure, _SURE_GAIN, _WEAK_GAIN)
        gain[carried | overrule | shapes.at_border(found.boxes, size)] = 1
        present = replace(found, boxes=now)
        self._correct(rows, present[columns], gain[columns], keyframe.still.time_s)
        table.velocity[rows] = velocity[columns]
        if overrule:
            table.classes[rows], table.shaken[:] = found.classes[columns], True

        new = sure.copy()
        new[columns] = False
        born = Table.born(
            self.next_id, present[new], motion[new], velocity[new], keyframe.still.time_s
        )
        self.next_id += len(born)
        self._table = table[table.remembered(keyframe.still.time_s)] + born
        self._signs, self._just_fused = None, True
        origins = dict(zip(born.ids.tolist(), found.boxes[new] * self._step, strict=True))
        return Fusion(
            answer, agreed, self._movement.unexplained(keyframe.moving, found.boxes), origins
        )

    def _measure(self) -> None:
        frame, before = self._frame, self._still
        self._still = Still(frame.number, frame.time_s, shrunk(frame.grey, self._step))
        self._history.add(self._still, self._keep_after)
        if len(self._table):
            self._follow(before.picture, frame.time_s - before.time_s)
        self._movement.update(self._still, self._table.boxes[self._table.believed()])
        self._signs = None

    def _follow(self, before: Image, elapsed_s: float) -> None:
        table, solid = self._table, self._table.believed()
        expected = table.velocity * elapsed_s
        motion, trust = flow.follow(before, self._still.picture, table.boxes, expected, solid=solid)
        news = 1 - math.exp(-elapsed_s / _VELOCITY_MEMORY_S)
        table.velocity += news * (motion / elapsed_s - table.velocity)
        table.odometer = table.odometer + motion  # a new array, because bookmarks hold the old one
        table.boxes = flow.moved(table.boxes, motion)
        table.shaken |= (trust < 0.5) | (np.abs(motion[:, :2]).sum(1) > 1)
        self._lost += elapsed_s * (1 - float(trust.sum()) / len(table))

        visible = self._clipped(table.boxes)
        in_view = areas(visible)
        in_front = intersections(visible, visible) * (flow.nearer(table.boxes) & solid)
        table.covered = in_front.max(1) / (in_view + 1)
        stays = in_view > _LEAST_SHARE_IN_VIEW * areas(table.boxes)
        if not stays.all():
            self._departed += int((solid & ~stays).sum())
            self._table = table[stays]

    def _correct(self, rows: Ints, found: Detections, gain: Floats, seen_s: float) -> None:
        """Pull the tracks of `rows` towards their detections, and count a miss for the rest."""
        table = self._table
        error = found.boxes - table.boxes[rows]
        sides = found.boxes[:, 2:] - found.boxes[:, :2]
        unseen_s = np.maximum(seen_s - table.seen_s[rows], 1)[:, None]
        drift = (
            np.abs(error[:, :2] + error[:, 2:]) / 2 + np.abs(table.velocity[rows, :2]) * unseen_s
        )
        table.rests[rows] = (table.rests[rows] + 1) * (drift < 0.1 * sides).all(1)
        table.boxes[rows] += gain[:, None] * error
        table.scores[rows] = found.scores
        table.vote(rows, found.classes)
        table.misses += (table.covered < _EXCUSING_COVER) | (seen_s - table.seen_s > _EXCUSED_S)
        table.misses[rows], table.shaken[rows], table.seen_s[rows] = 0, False, seen_s

    def _motion_since(self, keyframe: Bookmark) -> Floats:
        """By odometer, or by velocity for tracks that had no reading at the keyframe."""
        table = self._table
        motion = table.velocity * (self._still.time_s - keyframe.still.time_s)
        from_it = table.born_s == keyframe.still.time_s
        motion[from_it] = table.odometer[from_it]
        older = np.searchsorted(table.ids, keyframe.ids.max(initial=0), "right")
        readings = keyframe.odometer[np.searchsorted(keyframe.ids, table.ids[:older])]
        motion[:older] = table.odometer[:older] - readings
        return motion

    def _read_signs(self) -> dict[str, Any]:
        table, believed = self._table, self._table.believed()
        objects = int(believed.sum())
        signs = {
            "objects": objects,
            "doubtful": len(table) - objects,
            "departed": self._departed,
            "movement": self._movement.share,
            "new_movement": self._movement.new_share,
            "stir_s": self._movement.stir_s,
        }
        if not objects:
            return signs
        boxes = table.boxes[believed]
        sides = boxes[:, 2:] - boxes[:, :2] + 1
        offsets = np.abs(self._motion_since(self._last_keyframe)[believed, :2])
        offset_x, offset_y = offsets.sum(0).tolist()
        return signs | {
            "offset_x_px": offset_x * self._step / objects,
            "offset_y_px": offset_y * self._step / objects,
            "travel": float((offsets / sides).sum()) / objects,
            "lost": self._lost,
            "crowding": float(table.covered[believed].sum()) / objects,
            "at_border": int(shapes.at_border(boxes, self._limits[2:]).sum()) / objects,
            "box_area": float(sides[:, 0] @ sides[:, 1]) / self._still.picture.size,
        }

    def _clipped(self, boxes: Floats) -> Floats:
        return np.minimum(np.maximum(boxes, 0), self._limits)

    def _masked(self, boxes: Floats) -> Mask:
        masked = np.zeros(len(boxes), bool)
        for polygon in self._masks:
            masked |= within(polygon, feet(self._clipped(boxes) / self._limits))
        return masked
