"""How the camera is doing: its rate, delays, accuracy and reward."""

import time
from collections import deque
from typing import Any

from appliance.core import Outcome, Step
from appliance.parts import CameraPart, Rig
from common.frames import Frame
from common.recent import Recent
from common.reward import REFERENCE_FPS


class Vitals(CameraPart):
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._frames = 0
        self._size: tuple[int, int] | None = None
        self._next_frame = self._pictures_from = 0
        self._privacy_epoch = rig.privacy.epoch
        self._recent_frames, self._handling_s, self._waiting_s = Recent(), Recent(), Recent()
        # By count and not by age, since in a quiet scene answers are far apart.
        self._outcomes: deque[Outcome] = deque(maxlen=8)

    def on_step(self, frame: Frame, step: Step) -> None:
        now_s = time.monotonic()
        self._note_privacy()
        self._next_frame = frame.number + 1
        self._frames += 1
        self._size = frame.size
        self._recent_frames.add(1, now_s)
        self._handling_s.add(now_s - frame.time_s - step.waiting_s, now_s)
        if not step.keyframe:  # a keyframe's waiting comes with its outcome
            self._waiting_s.add(step.waiting_s, now_s)

    def on_outcome(self, outcome: Outcome) -> None:
        now_s = time.monotonic()
        self._handling_s.add(outcome.handling_s, now_s)
        self._waiting_s.add(outcome.waiting_s, now_s)
        if outcome.span_s:
            self._outcomes.append(outcome)

    def on_new_view(self) -> None:
        self._outcomes.clear()
        self._pictures_from = self._next_frame

    def report(self, now_s: float) -> dict[str, Any]:
        source = self._rig.source
        self._note_privacy()
        fields: dict[str, Any] = {
            "frames": self._frames,
            "size": self._size,
            "pictures_from": self._pictures_from,
            "dropped": source.dropped,
            "queue_length": source.queued,
            "source_problem": source.problem,
        }
        if frames := self._recent_frames.total(now_s):
            fields["frames_per_s"] = self._recent_frames.per_second(now_s)
            fields["handling_s"] = self._handling_s.total(now_s) / frames
            fields["waiting_s"] = self._waiting_s.total(now_s) / frames
        tracks = self._rig.camera.tracks(now_s)
        if tracks is not None and source.problem is None:
            fields["objects"] = len(tracks)
            if span_s := sum(each.span_s for each in self._outcomes):
                accurate_s = sum(each.accuracy * each.span_s for each in self._outcomes)
                reward = sum(each.reward for each in self._outcomes)
                fields["accuracy"] = accurate_s / span_s
                fields["reward"] = reward / (span_s * REFERENCE_FPS)
        return fields

    def _note_privacy(self) -> None:
        privacy = self._rig.privacy
        if privacy.withheld or privacy.epoch != self._privacy_epoch:
            self._privacy_epoch, self._pictures_from = privacy.epoch, self._next_frame
