"""When a baseline's keyframes leave, and what it can show at each frame.

A baseline starts afresh from each answer, so its boxes at a frame depend only on the keyframe.
They are worked out once, and serve every rate and round trip. Frames are indexed from 0 here.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from time import process_time
from typing import NamedTuple, Protocol

import numpy as np

from common.boxes import Floats, Image
from lab.labels import Labels
from lab.scoring import Score, score_frame

ROUND_TRIPS_S = (0.05, 0.2, 1.45)
RATES = (0.25, 0.5, 1, 1.25, 2.5, 5)  # keyframes a second
USUAL_ROUND_TRIP_S, USUAL_RATE = 0.2, 1


class Result(NamedTuple):
    """One method on one clip, or the mean of several."""

    method: str
    round_trip_s: float
    setting: float | str  # the rate that was asked for, or a preset
    accuracy: float
    miou: float
    keyframes_per_s: float
    tracking_ms: float | None = None
    slowest_percent_ms: float | None = None  # the 99th percentile


@dataclass(frozen=True)
class Plan:
    fps: float
    rate: float
    round_trip_s: float
    keyframes: list[int]
    # For each frame: the keyframe whose answer is on show, and the frame it was carried to.
    shown: list[tuple[int, int] | None]

    @classmethod
    def of(
        cls, frames: int, fps: float, rate: float, round_trip_s: float, *, waits: bool = False
    ) -> "Plan":
        """A camera that `waits` tracks and sends nothing while a keyframe is away."""
        lag = math.ceil(round_trip_s * fps - 1e-6)
        keyframes = [0]
        while True:
            beat = math.ceil(len(keyframes) * fps / rate - 1e-6)
            if (following := max(beat, keyframes[-1] + max(lag * waits, 1))) >= frames:
                break
            keyframes.append(following)

        def on_show(index: int) -> tuple[int, int] | None:
            if not (answers := bisect_right(keyframes, index - lag)):
                return None
            answered = keyframes[answers - 1]
            if waits and answers < len(keyframes):
                index = min(index, max(keyframes[answers] - 1, answered + lag))
            return answered, index

        return cls(fps, rate, round_trip_s, keyframes, [on_show(i) for i in range(frames)])

    def reach(self) -> dict[int, int]:
        """The last frame that each keyframe's boxes are carried to."""
        return dict(filter(None, self.shown))

    def judge(
        self, method: str, boxes: Callable[[int, int], Floats], labels: Labels, stride: int = 1
    ) -> Result:
        """Score `boxes(keyframe, frame)`, on every `stride`th frame."""
        total = Score()
        for index in range(0, len(self.shown), stride):
            shown = self.shown[index]
            total += score_frame(boxes(*shown) if shown else np.empty((0, 4)), labels, index + 1)
        sent_per_s = len(self.keyframes) * self.fps / len(self.shown)
        return Result(method, self.round_trip_s, self.rate, total.accuracy, total.miou, sent_per_s)


class Follower(Protocol):
    boxes: Floats

    def follow(self, picture: Image) -> None: ...


def judge_follower(
    method: str,
    start: Callable[[int, Image], Follower],
    pictures: Iterable[Image],
    plans: Sequence[Plan],
    labels: Labels,
) -> list[Result]:
    """Score and time a tracker that follows a keyframe's boxes from picture to picture."""
    reach: dict[int, int] = {}
    for plan in plans:
        reach |= {first: max(last, reach.get(first, 0)) for first, last in plan.reach().items()}
    boxes, times_s = _follow(start, pictures, reach)
    results = []
    for plan in plans:
        steps = ((k, i) for k, last in plan.reach().items() for i in range(k, last + 1))
        tracking_ms = 1000 * sum(times_s[step] for step in steps) / len(plan.shown)
        result = plan.judge(method, lambda keyframe, index: boxes[keyframe, index], labels)
        results.append(result._replace(tracking_ms=tracking_ms))
    return results


def _follow(
    start: Callable[[int, Image], Follower], pictures: Iterable[Image], reach: Mapping[int, int]
) -> tuple[dict[tuple[int, int], Floats], dict[tuple[int, int], float]]:
    boxes, times_s = {}, {}
    followers: dict[int, Follower] = {}
    for index, picture in enumerate(pictures):
        followers = {k: follower for k, follower in followers.items() if index <= reach[k]}
        for keyframe in [*followers, *([index] if index in reach else [])]:
            began_s = process_time()
            if keyframe == index:
                followers[keyframe] = start(index, picture)
            else:
                followers[keyframe].follow(picture)
            times_s[keyframe, index] = process_time() - began_s
            boxes[keyframe, index] = followers[keyframe].boxes
    return boxes, times_s
