"""A quick stand-in for the blocking camera, for training.

An answer replaces a blocking camera's boxes, so what it sees in a frame depends almost wholly
on its last keyframe. The real core is therefore run once for each keyframe and later frame.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from appliance.core import Answer, Camera, Step
from appliance.policies import Policy, State
from appliance.policies.rules import Interval
from common.frames import Frame
from lab.paper.clip import Clip
from lab.paper.testbed import CONTROLS, DELAYS, LINK_BYTES_PER_S, Setting, feed, paper_camera
from lab.replay import Handled, replay

_MEASURED_AT = Setting(interval_s=1.5, alpha=1, beta=1)


class Sight(NamedTuple):
    offset_x_px: float
    offset_y_px: float
    accuracy: float


class Sights:
    """What the real core sees of each frame after each keyframe, measured when first asked for."""

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self._known: list[list[Sight]] = [[] for _ in range(len(clip))]
        self._unknown = [self._track_from(index + 1) for index in range(len(clip))]

    def of(self, number: int, frames_since_keyframe: int) -> Sight:
        index = number - frames_since_keyframe - 1
        known = self._known[index]
        while len(known) < frames_since_keyframe:
            known.append(next(self._unknown[index]))
        return known[frames_since_keyframe - 1]

    def accuracy(self, event: Handled) -> float:
        return self.of(event.frame.number, event.step.state.frames_since_keyframe).accuracy

    def _track_from(self, keyframe: int) -> Iterator[Sight]:
        # Tracks keep their velocity through an answer, and one earlier frame gives them one.
        camera = paper_camera(Interval(1))
        source = feed(self.clip, camera, [_MEASURED_AT] * len(self.clip), max(keyframe - 1, 1))
        for event in replay([source], DELAYS):
            if not isinstance(event, Handled):
                continue
            if event.frame.number == keyframe:
                camera.policy = Interval(math.inf)
            elif event.frame.number > keyframe:
                accuracy = self.clip.tracking_accuracy(event.frame.number, event.tracks)
                yield Sight(event.step.state.offset_x_px, event.step.state.offset_y_px, accuracy)


class RecallingCamera(Camera):
    """Gives its policy the paper's state from `Sights`. It shows no boxes: ask `Sights`."""

    def __init__(self, sights: Sights, policy: Policy) -> None:
        super().__init__(CONTROLS, policy, blocking=True)
        self._sights = sights
        self._keyframe = 0

    def step(self, frame: Frame, now_s: float, queued: int = 0) -> Step:
        state, keyframe = State(), True
        if self._keyframe:
            since = frame.number - self._keyframe
            offset_x_px, offset_y_px, _ = self._sights.of(frame.number, since)
            state = State(
                offset_x_px, offset_y_px, since, queued, self.edge_queue, LINK_BYTES_PER_S
            )
            keyframe = self.policy.wants_keyframe(state)
        if keyframe:
            self._keyframe = frame.number
        return Step(frame.number, None, keyframe, max(now_s - frame.time_s, 0), state)

    def receive(self, answer: Answer, now_s: float) -> None:
        """There is nothing to correct."""
