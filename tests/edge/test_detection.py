"""The edge's answers, over Mosquitto, from a detector that does as each test tells it."""

import threading
from queue import Queue

import numpy as np
import pytest

from common.boxes import Detections
from common.link import Link
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import EdgeStatus
from common.parts import Part
from common.pictures import encode_keyframe
from edge.daemon import EdgeDaemon
from edge.detection import Detection
from edge.queue import FairQueue
from edge.workers import Worker
from tests.support.brokers import Mosquitto, wait_until
from tests.support.systems import Observer, turning

PICTURE = encode_keyframe(np.zeros((100, 200, 3), np.uint8))


class ScriptedDetector:
    name, provider = "scripted", "none"

    def __init__(self):
        self.script = Queue()
        self.called = threading.Event()

    def detect(self, _):
        self.called.set()
        rows = self.script.get(timeout=60)
        if isinstance(rows, Exception):
            raise rows
        table = np.array(rows, float).reshape(-1, 6)
        return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int))


class BrokenPart(Part):
    def handlers(self):
        return {Keyframe: self.fail}

    def fail(self, *_):
        raise OSError("no space left on device")


class Bench:
    def __init__(self, observer, detectors, queue):
        self.observer, self.detectors, self.queue = observer, detectors, queue

    def send(self, frame, tail=PICTURE, session="s"):
        keyframe = Keyframe(camera="yard", session=session, frame=frame, class_ids=(1,), tail=tail)
        wait_until(lambda: self.observer.publish(keyframe))

    def ask(self, frame, rows, **fields):
        self.detectors[0].script.put(rows)
        self.send(frame, **fields)
        return self.observer.expect(KeyframeAnswer)

    def occupy(self):
        for frame, detector in enumerate(self.detectors):
            self.send(frame)
            assert detector.called.wait(40)

    def release(self, keyframes):
        for detector in self.detectors * keyframes:
            detector.script.put([])


@pytest.fixture
def edge(program, tmp_path):
    """Every test also shows that a part which fails on each keyframe stops no other."""
    detectors, queue = [ScriptedDetector(), ScriptedDetector()], FairQueue(2, longest_wait_s=60)
    with Mosquitto(program, tmp_path) as broker:
        link = Link(broker.settings)
        parts = [BrokenPart(), Detection(link, queue, [Worker(each) for each in detectors])]
        with (
            Observer(broker.settings, KeyframeAnswer) as observer,
            turning(EdgeDaemon(link, parts)),
        ):
            observer.next(EdgeStatus)
            yield Bench(observer, detectors, queue)


def test_an_answer_holds_the_good_boxes_of_the_wanted_classes(edge):
    person, car, flat = [20, 10, 100, 50, 0.9, 1], [0, 0, 9, 9, 0.9, 3], [5, 5, 5, 9, 0.9, 1]
    answer = edge.ask(1, [person, car, flat])
    assert [box.edges for box in answer.boxes] == [(0.1, 0.1, 0.5, 0.5)]
    edge.observer.expect(EdgeStatus, lambda status: (status.answered, status.bad_boxes) == (1, 1))


def test_a_failure_is_never_reported_as_nothing_there(edge):
    assert edge.ask(1, [[0, 0, np.nan, 9, 0.9, 1]]).refusal == "detector failed"
    assert edge.ask(2, RuntimeError("out of memory")).refusal == "detector failed"
    edge.send(3, tail=b"not a picture")
    assert edge.observer.expect(KeyframeAnswer).refusal == "bad picture"
    nothing = edge.ask(4, [])
    assert (nothing.refusal, nothing.boxes) == (None, ())
    counts = {"detector failed": 2, "bad picture": 1}
    edge.observer.expect(EdgeStatus, lambda status: status.dropped == counts)


def test_a_repeated_keyframe_is_dropped_but_a_restarted_camera_is_answered(edge):
    edge.ask(5, [])
    edge.send(5)
    assert edge.ask(1, [], session="restarted").session == "restarted"
    edge.observer.expect(EdgeStatus, lambda status: status.dropped == {"repeated": 1})


def test_a_busy_edge_says_what_it_drops_and_how_long_its_queue_is(edge):
    edge.occupy()
    for frame in 2, 3, 4:
        edge.send(frame)
    full = edge.observer.expect(KeyframeAnswer)
    assert (full.frame, full.refusal, full.queue_length) == (2, "queue full", 2)
    edge.observer.expect(EdgeStatus, lambda status: status.queue_length == 2)

    edge.queue.longest_wait_s = 0
    assert [edge.observer.expect(KeyframeAnswer).refusal for _ in range(2)] == ["too old"] * 2
    edge.release(1)
    assert {edge.observer.expect(KeyframeAnswer).frame for _ in range(2)} == {0, 1}
