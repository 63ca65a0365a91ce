"""Each camera's last detected keyframe, for whoever watches.

The edge already holds the picture, so showing it costs the camera's uplink nothing.
"""

import time

from common.link import Link
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.viewing import LEASE_S, Detected, Watch
from common.parts import Handlers, Part
from common.topics import MAX_CAMERAS


class Viewing(Part):
    def __init__(self, link: Link) -> None:
        self._link = link
        self._last: dict[str, Detected] = {}
        self._lease_ends_s: dict[str, float] = {}

    def handlers(self) -> Handlers:
        return {Watch: self._renew}

    def tick(self, now_s: float) -> None:
        self._lease_ends_s = {
            camera: end_s for camera, end_s in self._lease_ends_s.items() if end_s > now_s
        }

    def show(self, keyframe: Keyframe, answer: KeyframeAnswer) -> None:
        camera = keyframe.camera
        self._last[camera] = detected = Detected(
            camera=camera,
            frame=keyframe.frame,
            boxes=tuple(box for box in answer.boxes if box.score > answer.sure_score),
            detection_s=answer.detection_s,
            tail=keyframe.tail,
        )
        if len(self._last) > MAX_CAMERAS:
            del self._last[next(iter(self._last))]
        if self._lease_ends_s.get(camera, 0) > time.monotonic():
            self._link.publish(detected)

    def _renew(self, watch: Watch, at_s: float) -> None:
        # In a quiet scene the next keyframe may be long in coming.
        if watch.camera not in self._lease_ends_s and watch.camera in self._last:
            self._link.publish(self._last[watch.camera])
        self._lease_ends_s[watch.camera] = at_s + LEASE_S
