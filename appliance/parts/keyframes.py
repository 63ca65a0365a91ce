"""The core's way to the edge: keyframes out, answers in."""

import logging
import math
import time
from collections import deque
from statistics import fmean
from typing import Any, NamedTuple

from appliance.core import Answer, Outcome, Step
from appliance.parts import CameraPart, Rig
from appliance.uplink import ANSWER_TIMEOUT_S
from common.classes import class_ids
from common.frames import Frame
from common.messages.boxes import unpack_boxes
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import (
    ANSWERED,
    AWAY,
    LOST,
    SILENCE_S,
    STRIP_FRAMES,
    TRACKED,
    EdgeStatus,
)
from common.parts import Handlers
from common.pictures import encode_keyframe
from common.recent import Recent
from common.topics import Topic

log = logging.getLogger(__name__)


class _Away(NamedTuple):
    sent_s: float
    size: tuple[int, int]


class Keyframes(CameraPart):
    """`outcomes` holds what the core made of each answer, until the daemon hands it round."""

    def __init__(self, rig: Rig) -> None:
        self.outcomes: deque[Outcome] = deque()
        self._rig = rig
        self._away: dict[int, _Away] = {}
        self._decisions: dict[int, str] = {}
        self._edge_heard_s = -math.inf
        self._edge_is_silent = False
        self._sent = self._sent_bytes = self._unsent = self._ignored = 0
        self._recent, self._recent_bytes = Recent(), Recent()
        self._round_trips_s: deque[float] = deque(maxlen=8)

    def handlers(self) -> Handlers:
        return {KeyframeAnswer: self._take_answer, EdgeStatus: self._hear_edge}

    def on_step(self, frame: Frame, step: Step) -> None:
        self._decisions[frame.number] = AWAY if step.keyframe else TRACKED
        if len(self._decisions) > STRIP_FRAMES:
            del self._decisions[next(iter(self._decisions))]
        if step.keyframe and not self._send(frame, now_s := time.monotonic()):
            # Told at once, the core backs off instead of waiting for an answer that cannot come.
            camera = self._rig.camera
            camera.receive(Answer(frame.number, None, edge_queue=camera.edge_queue), now_s)
            self._mark(frame.number, LOST)
            self._unsent += 1

    def tick(self, now_s: float) -> None:
        for number, away in list(self._away.items()):
            if now_s - away.sent_s > ANSWER_TIMEOUT_S:
                del self._away[number]
                self._mark(number, LOST)
        if not self._edge_is_silent and SILENCE_S < now_s - self._edge_heard_s < math.inf:
            log.warning("the edge has gone silent; tracking goes on without it")
            self._edge_is_silent = True
            self._round_trips_s.clear()

    def report(self, now_s: float) -> dict[str, Any]:
        return {
            "keyframes": self._sent,
            "keyframes_per_s": self._recent.per_second(now_s),
            "uplink_bytes": self._sent_bytes,
            "uplink_bytes_per_s": self._recent_bytes.per_second(now_s),
            "unanswered": self._rig.camera.unanswered - self._unsent,
            "unsent": self._unsent,
            "ignored_answers": self._ignored,
            "round_trip_s": fmean(self._round_trips_s) if self._round_trips_s else None,
            "decisions": "".join(self._decisions.values()),
        }

    def _send(self, frame: Frame, now_s: float) -> bool:
        rig = self._rig
        if rig.privacy.withheld:
            return False
        edge_is_there = now_s - self._edge_heard_s <= SILENCE_S
        if not (edge_is_there and rig.link.has_room(Topic.KEYFRAME, rig.name)):
            return False
        keyframe = Keyframe(
            camera=rig.name,
            session=rig.session,
            frame=frame.number,
            class_ids=class_ids(rig.camera.controls.classes),
            tail=encode_keyframe(frame.colour()),
        )
        if not rig.link.publish(keyframe):
            return False
        rig.camera.sent(len(keyframe.tail))
        self._away[frame.number] = _Away(now_s, frame.size)
        self._sent += 1
        self._sent_bytes += len(keyframe.tail)
        self._recent.add(1, now_s)
        self._recent_bytes.add(len(keyframe.tail), now_s)
        return True

    def _take_answer(self, reply: KeyframeAnswer, at_s: float) -> None:
        if reply.session != self._rig.session or reply.frame not in self._away:
            self._ignored += 1
            return
        away = self._away.pop(reply.frame)
        found = None
        if reply.refusal is None:
            found = unpack_boxes(reply.boxes, away.size, reply.sure_score)
            self._round_trips_s.append(at_s - away.sent_s)
        self._mark(reply.frame, LOST if found is None else ANSWERED)
        answer = Answer(reply.frame, found, reply.detection_s, reply.waiting_s, reply.queue_length)
        if outcome := self._rig.camera.receive(answer, at_s):
            self.outcomes.append(outcome)

    def _hear_edge(self, status: EdgeStatus, at_s: float) -> None:
        if self._edge_is_silent:
            log.info("the edge is back")
        self._edge_heard_s, self._edge_is_silent = at_s, False
        self._rig.camera.edge_queue = status.queue_length
        if self._rig.name in status.clashes:
            log.error("another camera is also named %r: give one another name", self._rig.name)

    def _mark(self, number: int, letter: str) -> None:
        if number in self._decisions:
            self._decisions[number] = letter
