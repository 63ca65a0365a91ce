"""Live frames with their tracks, while someone watches and the uplink has room."""

import math

from appliance.core import Step
from appliance.parts import CameraPart, Rig
from common.allowance import Allowance
from common.frames import Frame
from common.messages.boxes import pack_boxes
from common.messages.viewing import LEASE_S, Preview, Watch
from common.parts import Handlers
from common.pictures import encode_preview
from common.topics import Topic


class Previews(CameraPart):
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._lease_ends_s = -math.inf
        self._allowance = Allowance(rig.settings.preview_fps, burst=2)

    def handlers(self) -> Handlers:
        return {Watch: self._renew}

    def on_step(self, frame: Frame, step: Step) -> None:
        rig = self._rig
        if frame.time_s > self._lease_ends_s or not self._uplink_is_free(step):
            return
        if not rig.privacy.withheld and self._allowance.take(frame.time_s):
            preview = Preview(
                camera=rig.name,
                frame=frame.number,
                boxes=() if step.tracks is None else pack_boxes(step.tracks, frame.size),
                known=step.tracks is not None,
                tail=encode_preview(frame.colour()),
            )
            rig.link.publish(preview)

    def _uplink_is_free(self, step: Step) -> bool:
        """Keyframes come first: no preview joins a queue behind one from an earlier frame."""
        link, name = self._rig.link, self._rig.name
        earlier_keyframes = link.in_transit(Topic.KEYFRAME.path(name)) - step.keyframe
        return earlier_keyframes <= 0 and link.has_room(Topic.PREVIEW, name)

    def _renew(self, _: Watch, at_s: float) -> None:
        self._lease_ends_s = at_s + LEASE_S
