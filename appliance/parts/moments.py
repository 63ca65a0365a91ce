"""Pictures on their way to the edge's summaries. They wait for keyframes, and for the edge."""

import math
import time
from collections import deque

from appliance.parts import Rig
from common.allowance import Allowance
from common.frames import Frame
from common.messages.status import HEARTBEAT_S, EdgeStatus
from common.messages.summaries import Moment
from common.pacing import Look
from common.pictures import encode_preview
from common.topics import Topic

# A short event keeps every look, and a scene that never rests costs one picture a second.
PICTURES_PER_S, BURST = 1, 8
OUTBOX_BYTES = 4 * 2**20
EDGE_GONE_S = 3 * HEARTBEAT_S  # short, because what is sent to a stopped edge is lost


class Moments:
    """The outbox is in memory only. When it is full the oldest picture is dropped, and counted."""

    def __init__(self, rig: Rig) -> None:
        self.wanted = False  # by the edge
        self.sent = self.sent_bytes = self.dropped = 0
        self._rig = rig
        self._allowance = Allowance(PICTURES_PER_S, BURST)
        self._outbox: deque[tuple[Look, bytes]] = deque()
        self._epoch = rig.privacy.epoch
        self._edge_heard_s = self._free_s = -math.inf

    def __len__(self) -> int:
        return len(self._outbox)

    @property
    def allowed(self) -> bool:
        return self.wanted and self._rig.privacy.may_store

    def has_room(self, now_s: float) -> bool:
        return self._allowance.left(now_s) >= 1

    def hear_edge(self, _: EdgeStatus, at_s: float) -> None:
        self._edge_heard_s = at_s

    def add(self, look: Look, frame: Frame) -> None:
        self._forget_what_is_private()
        if self.allowed and self._allowance.take(look.time_s):
            self._outbox.append((look, encode_preview(frame.colour())))
            while sum(len(jpeg) for _, jpeg in self._outbox) > OUTBOX_BYTES:
                self._outbox.popleft()
                self.dropped += 1

    def send(self) -> None:
        """Send the oldest picture, if its turn has come."""
        self._forget_what_is_private()
        rig, now_s = self._rig, time.monotonic()
        if not self._outbox or not self._uplink_is_free(now_s):
            return
        look, jpeg = self._outbox[0]
        moment = Moment(
            camera=rig.name,
            session=rig.session,
            sent_s=now_s,
            frame=look.frame,
            time_s=look.time_s,
            change=look.change,
            tail=jpeg,
        )
        if rig.link.publish(moment):
            self._outbox.popleft()
            self.sent += 1
            self.sent_bytes += len(jpeg)
            self._free_s = now_s + rig.pause_after_s(jpeg)

    def _uplink_is_free(self, now_s: float) -> bool:
        link, name = self._rig.link, self._rig.name
        busy = any(link.in_transit(topic.path(name)) for topic in (Topic.KEYFRAME, Topic.MOMENT))
        heard = link.connected and now_s <= self._edge_heard_s + EDGE_GONE_S
        return heard and now_s >= self._free_s and not busy

    def _forget_what_is_private(self) -> None:
        if not self.allowed or self._epoch != self._rig.privacy.epoch:
            self._outbox.clear()
            self._epoch = self._rig.privacy.epoch
