"""The camera's own loop and parts, on a clock that the test turns, with a scripted edge."""

import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import cv2
import pytest

from appliance.core import Camera
from appliance.daemon import CameraDaemon
from appliance.parts import Rig, counting
from appliance.parts.previews import Previews
from common.controls import Controls
from common.link import Received
from common.messages.boxes import pack_boxes
from common.messages.counting import LayoutOrder, Receipt, Report, Scene, Snapshot
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import EdgeStatus
from common.messages.viewing import Watch
from common.settings import CameraSettings

NAME = "yard"
TURN_S = 0.1


class Yard:
    """It stands for the source and the link. `play` shows a `stage.scene`, a frame each turn."""

    connected = True

    def __init__(self, clock, **controls):
        self.sent, self.dropped = [], Counter()
        self.detects = self.confirms = True
        self.delay_s = 0.2
        self.source = SimpleNamespace(next=None, queued=0, first_frame=0, problem=None)
        self._clock, self._inbox, self._number, self._found = clock, [], 0, None
        camera = Camera(Controls(**{"policy": "interval:5"} | controls))
        self.rig = Rig(CameraSettings(name=NAME, source="none"), self.source, camera, self)
        self.daemon = CameraDaemon(self.rig, [*counting.parts(self.rig), Previews(self.rig)])
        self.daemon.status = lambda _: None

    def order(self, layout, version=1, **fields):
        self.tell(LayoutOrder(camera=NAME, version=version, layout=layout, **fields))

    def tell(self, message, after_s=0):
        self._inbox.append(Received(message, self._clock.now_s + after_s))

    def play(self, scene, change=lambda grey, _: grey):
        frames, detections = scene
        for frame in frames:
            grey, self._found = change(frame.grey, frame.time_s), detections[frame.number]
            self._number += 1
            self._turn(replace(frame, number=self._number, grey=grey))

    def idle(self, seconds):
        for _ in range(round(seconds / TURN_S)):
            self._turn(None)

    def stop(self):
        for part in self.daemon.parts:
            part.close()

    def of(self, kind):
        return [message for message in self.sent if isinstance(message, kind)]

    def facts(self, kind=object):
        """Each once, as the edge would store them."""
        entries = {(r.session, e.number): e.fact for r in self.of(Report) for e in r.entries}
        return [fact for fact in entries.values() if isinstance(fact, kind)]

    @property
    def scene(self):
        return self.of(Scene)[-1]

    def _turn(self, frame):
        self._clock.now_s += TURN_S
        if frame:
            colour = cv2.cvtColor(frame.grey, cv2.COLOR_GRAY2BGR)
            frame = replace(frame, time_s=self._clock.now_s, colour=lambda: colour)
        self.source.next = lambda _: frame
        self._frame = frame
        self.tell(Watch(camera=NAME))
        self.tell(EdgeStatus.model_construct(queue_length=0, clashes=()))
        self.daemon.turn()

    def listen(self, _):
        pass

    def in_transit(self, _):
        return 0

    def has_room(self, *_):
        return self.connected

    def receive(self, _):
        due = [each for each in self._inbox if each.at_s <= self._clock.now_s + 1e-6]
        self._inbox = [each for each in self._inbox if each.at_s > self._clock.now_s + 1e-6]
        return due

    def publish(self, message):
        if message is None or not self.connected:
            return False
        self.sent.append(type(message).decode(message.path, message.encode()))
        if isinstance(message, Keyframe | Report | Snapshot):
            self._reply(message, {"camera": NAME, "session": message.session})
        return True

    def _reply(self, message, address):
        if isinstance(message, Keyframe) and self.detects:
            boxes = pack_boxes(self._found, self._frame.size)
            self.tell(KeyframeAnswer(frame=message.frame, boxes=boxes, **address), self.delay_s)
        elif isinstance(message, Report) and self.confirms:
            self.tell(Receipt(through=message.entries[-1].number, **address))
        elif isinstance(message, Snapshot) and self.confirms:
            self.tell(Receipt(snapshot=message.number, **address))


@pytest.fixture
def start(monkeypatch, caplog):
    """Starts a camera. A second call is a restart after SIGKILL, on the same card."""
    clock = SimpleNamespace(now_s=6000.0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now_s)

    def start(layout=None, **controls):
        yard = Yard(clock, **controls)
        if layout is not None:
            yard.order(layout)
        return yard

    yield start
    assert not [record for record in caplog.get_records("call") if record.exc_info]
