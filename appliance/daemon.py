"""The camera's loop. It waits for frames, and never for the edge."""

import time
from collections.abc import Sequence
from typing import Any

from appliance.parts import CameraPart, Rig
from appliance.parts.keyframes import Keyframes
from common.frames import Frame
from common.messages.status import CameraStatus
from common.parts import Daemon, contained

LONGEST_WAIT_S = 0.1


class CameraDaemon(Daemon[CameraPart]):
    def __init__(self, rig: Rig, parts: Sequence[CameraPart]) -> None:
        self.rig = rig
        self._keyframes = Keyframes(rig)
        self._first_frame = 0
        super().__init__(rig.link, [self._keyframes, *parts])

    def turn(self) -> None:
        frame = self.rig.source.next(LONGEST_WAIT_S)
        self.deliver()
        while self._keyframes.outcomes:
            outcome = self._keyframes.outcomes.popleft()
            for part in self.parts:
                with contained(part):
                    part.on_outcome(outcome)
        frame = self._of_present_view(frame)
        for part in self.parts:
            frame = frame and part.admit(frame)
        if frame:
            self._step(frame)
        self.tick(time.monotonic())

    def status(self, fields: dict[str, Any]) -> CameraStatus:
        rig = self.rig
        return CameraStatus(
            camera=rig.name, session=rig.session, controls=rig.camera.controls, **fields
        )

    def _of_present_view(self, frame: Frame | None) -> Frame | None:
        """After a change of source, have everyone forget the old one, and drop its last frames."""
        if (first_frame := self.rig.source.first_frame) != self._first_frame:
            self._first_frame = first_frame
            self.rig.camera.start_over()
            for part in self.parts:
                part.on_new_view()  # not contained: a privacy mask may no longer fit
        return frame if frame and frame.number >= first_frame else None

    def _step(self, frame: Frame) -> None:
        step = self.rig.camera.step(frame, time.monotonic(), self.rig.source.queued)
        for part in self.parts:
            with contained(part):
                part.on_step(frame, step)
