"""The edge's answers, over Mosquitto, from a detector that does as each test tells it."""

import threading
from contextlib import contextmanager
from queue import Queue

import numpy as np
import pytest

from common.boxes import Detections
from common.link import Link
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import EdgeStatus
from common.messages.workers import Job, WorkerStatus
from common.parts import Part
from common.pictures import encode_keyframe
from common.settings import WorkerSettings
from edge import detection, workers
from edge.daemon import EdgeDaemon
from edge.detection import Detection
from edge.queue import FairQueue
from edge.workers import LocalWorker
from tandem.worker import open_worker
from tests.support.brokers import Mosquitto, wait_until
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, daemon_process, turning

PICTURE = encode_keyframe(np.zeros((100, 200, 3), np.uint8))


class ScriptedDetector:
    name, provider = "scripted", "none"

    def __init__(self):
        self.script = Queue()
        self.hurries = []
        self.called = threading.Event()

    def detect(self, _, hurried):
        self.hurries.append(hurried)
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
    def __init__(self, broker, observer, detector, queue):
        self.broker, self.observer, self.detector, self.queue = broker, observer, detector, queue

    def send(self, frame, tail=PICTURE, session="s"):
        keyframe = Keyframe(camera="yard", session=session, frame=frame, class_ids=(1,), tail=tail)
        wait_until(lambda: self.observer.publish(keyframe))

    def ask(self, frame, rows, **fields):
        self.detector.script.put(rows)
        self.send(frame, **fields)
        return self.observer.expect(KeyframeAnswer)

    def occupy(self, detector, frame):
        detector.called.clear()
        self.send(frame)
        assert detector.called.wait(40)

    def wait_for_worker(self, name, up=True):
        return self.observer.next(
            EdgeStatus, lambda status: (name, up) in [(one.name, one.up) for one in status.workers]
        )

    @contextmanager
    def worker(self, name):
        detector = ScriptedDetector()
        with turning(open_worker(WorkerSettings(broker=self.broker.settings, name=name), detector)):
            self.wait_for_worker(name)
            yield detector
        detector.script.put([])


@pytest.fixture
def edge(program, tmp_path, monkeypatch):
    """Every test also shows that a part which fails on each keyframe stops no other."""
    monkeypatch.setattr(workers, "LONGEST_JOB_S", 60)
    detector, queue = ScriptedDetector(), FairQueue(2, longest_wait_s=60)
    with Mosquitto(program, tmp_path) as broker:
        link = Link(broker.settings)
        parts = [BrokenPart(), Detection(link, queue, LocalWorker(detector))]
        with (
            Observer(broker.settings, KeyframeAnswer, Job) as observer,
            turning(EdgeDaemon(link, parts)),
        ):
            observer.next(EdgeStatus)
            yield Bench(broker, observer, detector, queue)
    detector.script.put([])


@pytest.fixture
def patient(monkeypatch):
    """A loaded machine must not pass for a dead worker."""
    monkeypatch.setattr(workers, "PATIENCE_S", 60)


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
    edge.occupy(edge.detector, 1)
    for frame in 2, 3, 4:
        edge.send(frame)
    full = edge.observer.expect(KeyframeAnswer)
    assert (full.frame, full.refusal, full.queue_length) == (2, "queue full", 2)
    edge.observer.expect(EdgeStatus, lambda status: status.queue_length == 2)

    edge.queue.longest_wait_s = 0
    assert [edge.observer.expect(KeyframeAnswer).refusal for _ in range(2)] == ["too old"] * 2
    edge.detector.script.put([])
    assert edge.observer.expect(KeyframeAnswer).frame == 1


def test_an_edge_that_is_behind_hurries_two_keyframes_at_once_and_then_calms_down(
    edge, monkeypatch
):
    monkeypatch.setattr(detection, "HURRY_S", 0)
    edge.ask(1, [])
    for frame in 2, 3:
        edge.occupy(edge.detector, frame)
    edge.send(4)
    edge.observer.expect(EdgeStatus, lambda status: (status.queue_length, status.hurried) == (1, 1))
    for _ in range(3):
        edge.detector.script.put([])
    assert {edge.observer.expect(KeyframeAnswer).frame for _ in range(3)} == {2, 3, 4}
    edge.ask(5, [])
    assert edge.detector.hurries[:3] == [False, False, True]
    assert edge.detector.hurries[-1] is False


@pytest.mark.usefixtures("patient")
def test_a_worker_is_told_to_hurry(edge, monkeypatch):
    edge.occupy(edge.detector, 1)
    with edge.worker("attic") as remote:
        edge.occupy(remote, 2)
        edge.send(3)
        edge.send(4)
        edge.observer.expect(EdgeStatus, lambda status: status.queue_length == 2)
        monkeypatch.setattr(detection, "HURRY_S", 0)
        for _ in range(3):
            remote.script.put([])
            edge.observer.expect(KeyframeAnswer)
        assert remote.hurries == [False, True, False]


@pytest.mark.usefixtures("patient")
def test_the_queue_feeds_whichever_worker_is_ready_and_its_length_stays_true(edge):
    edge.occupy(edge.detector, 1)
    with edge.worker("a/#") as remote:
        edge.occupy(remote, 2)
        edge.send(3)
        edge.send(4)
        edge.observer.expect(EdgeStatus, lambda status: status.queue_length == 2)
        for frame, queue_length in (2, 2), (3, 1), (4, 0):
            remote.script.put([[20, 10, 100, 50, 0.9, 1], [0, 0, 9, 9, 0.9, 3]])
            answer = edge.observer.expect(KeyframeAnswer)
            assert (answer.frame, answer.queue_length) == (frame, queue_length)
            assert [box.edges for box in answer.boxes] == [(0.1, 0.1, 0.5, 0.5)]
        edge.send(5, tail=b"not a picture")
        assert edge.observer.expect(KeyframeAnswer).refusal == "bad picture"
        assert [one.answered for one in edge.wait_for_worker("a/#").workers] == [0, 3]


@pytest.mark.usefixtures("patient")
def test_the_quicker_of_two_ready_workers_gets_the_keyframe(edge):
    edge.occupy(edge.detector, 1)
    with edge.worker("quick") as remote:
        remote.script.put([])
        edge.send(2)
        assert edge.observer.expect(KeyframeAnswer).frame == 2
        edge.detector.script.put([])
        assert edge.observer.expect(KeyframeAnswer).frame == 1
        edge.occupy(remote, 3)


@pytest.mark.usefixtures("patient")
def test_a_keyframe_that_fails_on_a_worker_is_tried_once_more(edge):
    edge.occupy(edge.detector, 1)
    with edge.worker("first") as first, edge.worker("second") as second:
        for remote in first, second:
            remote.script.put(RuntimeError("out of memory"))
        edge.send(2)
        answer = edge.observer.expect(KeyframeAnswer)
        assert (answer.frame, answer.refusal) == (2, "detector failed")
        assert second.called.is_set()
        edge.observer.expect(EdgeStatus, lambda status: status.reassigned == 1)


def test_a_killed_workers_keyframe_is_reassigned(edge, tmp_path):
    write_blob_detector(model := tmp_path / "blob.onnx")
    settings = {"name": "attic", "detector": model, "broker": {"port": edge.broker.settings.port}}
    edge.occupy(edge.detector, 1)
    with daemon_process("worker", tmp_path / "worker.toml", settings) as process:
        edge.send(2)
        assert edge.observer.expect(KeyframeAnswer).refusal is None
        process.kill()
        process.wait()
    # Its last heartbeat, however long ago the real one was.
    last = WorkerStatus(worker="attic", detector="blob.onnx", provider="none")
    edge.observer.heard(Job).clear()
    edge.send(3)
    wait_until(lambda: edge.observer.publish(last) and edge.observer.heard(Job))
    edge.observer.expect(EdgeStatus, lambda status: status.reassigned and status.queue_length)
    edge.wait_for_worker("attic", up=False)
    for frame in 1, 3:
        edge.detector.script.put([])
        answer = edge.observer.expect(KeyframeAnswer)
        assert (answer.frame, answer.refusal) == (frame, None)
    assert answer.waiting_s > workers.PATIENCE_S
