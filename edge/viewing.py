"""Each camera's last detected keyframe, for whoever watches.

The edge already holds the picture, so showing it costs the camera's uplink nothing. It holds it
only while the camera's heartbeat vouches for it: a new privacy mask may cover what it shows.
"""

import time

from common.link import Link
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import SILENCE_S, CameraStatus
from common.messages.viewing import LEASE_S, Detected, Watch
from common.parts import Handlers, Part
from common.topics import MAX_CAMERAS

SWEEP_EVERY_S = 0.1


class Viewing(Part):
    def __init__(self, link: Link) -> None:
        self._link = link
        self._heard: dict[str, tuple[CameraStatus, float]] = {}
        self._last: dict[str, Detected] = {}
        self._lease_ends_s: dict[str, float] = {}
        self._sweep_due_s = 0.0

    def handlers(self) -> Handlers:
        return {Watch: self._renew, CameraStatus: self._hear}

    def tick(self, now_s: float) -> None:
        if now_s < self._sweep_due_s:
            return
        self._sweep_due_s = now_s + SWEEP_EVERY_S
        self._lease_ends_s = {
            camera: end_s for camera, end_s in self._lease_ends_s.items() if end_s > now_s
        }
        for camera in [name for name, (_, at_s) in self._heard.items() if now_s - at_s > SILENCE_S]:
            del self._heard[camera]
            self._last.pop(camera, None)

    def show(self, keyframe: Keyframe, answer: KeyframeAnswer) -> None:
        camera = keyframe.camera
        detected = Detected(
            camera=camera,
            session=keyframe.session,
            frame=keyframe.frame,
            boxes=tuple(box for box in answer.boxes if box.score > answer.sure_score),
            detection_s=answer.detection_s,
            tail=keyframe.tail,
        )
        if camera in self._heard and self._heard[camera][0].may_show(detected):
            self._last[camera] = detected
            if self._lease_ends_s.get(camera, 0) > time.monotonic():
                self._link.publish(detected)

    def _hear(self, status: CameraStatus, at_s: float) -> None:
        camera = status.camera
        if camera in self._heard or len(self._heard) < MAX_CAMERAS:
            self._heard[camera] = status, at_s
        if camera in self._last and not status.may_show(self._last[camera]):
            del self._last[camera]

    def _renew(self, watch: Watch, at_s: float) -> None:
        # In a quiet scene the next keyframe may be long in coming.
        if watch.camera not in self._lease_ends_s and watch.camera in self._last:
            self._link.publish(self._last[watch.camera])
        self._lease_ends_s[watch.camera] = at_s + LEASE_S
