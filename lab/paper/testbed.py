"""The paper's Pis and PC on the virtual clock, and what each frame earns there."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from appliance.core import Camera
from appliance.policies import Policy
from common.classes import CLASS_NAMES
from common.controls import Controls
from common.frames import Frame
from common.reward import reward
from edge.queue import Dropped, FairQueue
from lab.paper.clip import Clip
from lab.replay import Answered, Delays, Detected, Feed, Handled, Request, replay
from lab.run import patient_camera

# Section VI-A.
DELAYS = Delays(tracking_s=0.47, uplink_s=0.07, detection_s=1.38)
LINK_BYTES_PER_S = 88.5e6 / 8

# The paper's "/" is any interval that keeps the local queue empty. This one does so even
# when a keyframe finds two others ahead of it at the edge.
LIGHT_INTERVAL_S = 4.5

# The detections choose the classes. A paper policy takes nothing else from the controls.
CONTROLS = Controls(classes=tuple(CLASS_NAMES.values()), policy="track")


class Setting(NamedTuple):
    interval_s: float
    alpha: float
    beta: float

    def __str__(self) -> str:
        interval = "/" if self.interval_s == LIGHT_INTERVAL_S else f"{self.interval_s:g}"
        return f"({interval}, {self.alpha:g}, {self.beta:g})"


Schedule = Sequence[Setting]  # one for each frame


class Earned(NamedTuple):
    """One frame's A, H, W and R: equations 4, 5, 6 and 13."""

    camera: int
    frame: int
    keyframe: bool
    accuracy: float
    handling_s: float
    waiting_s: float
    reward: float


class FifoQueue(FairQueue[Request]):
    """The paper's edge queue: one lane for all cameras, from which nothing is dropped."""

    def __init__(self) -> None:
        super().__init__(capacity=sys.maxsize, longest_wait_s=math.inf)

    def put(self, camera: str, item: Request, now_s: float) -> list[Dropped[Request]]:
        return super().put("all", item, now_s)


def paper_camera(policy: Policy, *, blocking: bool = True) -> Camera:
    return patient_camera(CONTROLS, policy, blocking=blocking)


def feed(clip: Clip, camera: Camera, schedule: Schedule, first: int = 1) -> Feed:
    """The clip from frame `first`, with each frame arriving its interval after the one before."""
    times_s = accumulate((setting.interval_s for setting in schedule[first:]), initial=0.0)
    frames = (
        Frame(number, time_s, grey, partial(np.dstack, [grey] * 3))
        for number, time_s in enumerate(times_s, first)
        for grey in [clip.pictures[number - 1]]
    )
    keyframe_bytes = round(LINK_BYTES_PER_S * DELAYS.uplink_s)
    return Feed(
        camera, frames, lambda frame: Detected(clip.detections[frame.number], keyframe_bytes)
    )


def earnings(
    clip: Clip,
    cameras: Sequence[Camera],
    schedules: Sequence[Schedule],
    tracking_accuracy: Callable[[Handled], float] | None = None,
) -> Iterator[Earned]:
    """Run cameras against one edge. A blocking camera's frame is yielded before its next starts.

    Tracked boxes are scored against the labels, unless `tracking_accuracy` knows the result.
    """
    judge = tracking_accuracy or (lambda e: clip.tracking_accuracy(e.frame.number, e.tracks))

    def settle(event: Handled, answer: Answered | None) -> Earned:
        number = event.frame.number
        _, alpha, beta = schedules[event.feed][number - 1]
        accuracy = clip.detection_accuracy[number] if answer else judge(event)
        handling_s = (answer or event).handling_s
        waiting_s = event.waiting_s + (answer.waiting_s if answer else 0)
        total = reward(accuracy, handling_s, waiting_s, alpha, beta)
        return Earned(event.feed, number, bool(answer), accuracy, handling_s, waiting_s, total)

    # A keyframe has two events, in either order, and is settled by the second.
    sent: dict[tuple[int, int], Handled] = {}
    answers: dict[tuple[int, int], Answered] = {}
    feeds = [feed(clip, *pair) for pair in zip(cameras, schedules, strict=True)]
    for event in replay(feeds, DELAYS, FifoQueue()):
        if isinstance(event, Answered):
            answers[key := (event.feed, event.frame)] = event
        elif event.step.keyframe:
            sent[key := (event.feed, event.frame.number)] = event
        else:
            yield settle(event, None)
            continue
        if key in sent and key in answers:
            yield settle(sent.pop(key), answers.pop(key))
