"""The pictures since a keyframe, through which a late answer is carried to the present."""

import numpy as np

from appliance.tracking import flow
from appliance.tracking.stills import Still
from common.boxes import Floats

MAX_PICTURES = 16
# However late the answer, so that catching up never costs more than a few frames do.
MAX_HOPS = 5
# A longer way than this is gone at half size, where a hop costs half as much.
_SHORT_WAY = 4


class History:
    def __init__(self) -> None:
        self._stills: list[Still] = []

    def add(self, still: Still, keep_after: int | None) -> None:
        """Keep the pictures after frame `keep_after`, more thinly as they age; None keeps one."""
        kept = [] if keep_after is None else [s for s in self._stills if s.number > keep_after]
        self._stills = [*(kept[::2] if len(kept) >= MAX_PICTURES else kept), still]
        if len(self._stills) > _SHORT_WAY:
            _ = still.halved  # now, so that the frame that gets the answer has less to do

    def carry(self, boxes: Floats, velocity: Floats, start: Still) -> tuple[Floats, Floats]:
        """The motion of `boxes` from `start` to the newest picture, and their velocity there."""
        motion = np.zeros_like(velocity)
        stills = [still for still in self._stills if still.number > start.number]
        if not stills or not len(boxes):
            return motion, velocity
        scale = 2 if len(stills) > _SHORT_WAY else 1
        unit = np.array([scale, scale, 1], np.float32)
        boxes, velocity = boxes / scale, velocity / unit
        # The first hop is short and finds the velocity, which lets the later ones be long.
        stops = np.rint((len(stills) - 1) * np.linspace(0, 1, MAX_HOPS) ** 1.5).astype(int)
        for stop in dict.fromkeys(stops.tolist()):
            end = stills[stop]
            elapsed_s = end.time_s - start.time_s
            expected, doubt = velocity * elapsed_s, 0.1 if stop else 0.02
            before, after = (s.halved if scale == 2 else s.picture for s in (start, end))
            seen = flow.follow(before, after, boxes, expected, doubt=doubt, levels=4 - scale)
            velocity = (velocity + seen.motion / elapsed_s) / 2 if stop else seen.motion / elapsed_s
            boxes, start = flow.moved(boxes, seen.motion), end
            motion += seen.motion
        return motion * unit, velocity * unit
