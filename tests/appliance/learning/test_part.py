"""The camera's part, turned by the test: orders, the disk, and learning alone."""

import os
import threading
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from appliance.core import Answer, Camera
from appliance.learning import lesson
from appliance.parts import Rig, learning
from appliance.policies import State
from appliance.policies.learned import DETECT, INPUTS
from common.controls import Controls
from common.messages.learning import (
    Assignment,
    Invitation,
    LearnerStatus,
    LocalWeights,
    Orders,
    digest_of,
)
from common.settings import CameraSettings
from models.qfile import weights_of
from tests.support.brokers import wait_until
from tests.support.policies import EAGER, IDLE, leaning_to
from tests.support.stage import scene, walker

FRAMES, DETECTIONS = scene(lambda t: {0: walker(40, 30)(t)}, 80)


class Bench:
    def __init__(self, policy):
        self.sent = []
        self.settings = CameraSettings(name="yard", source="none")
        self.camera = Camera(Controls(policy=policy, max_keyframes_per_s=12))
        link = SimpleNamespace(connected=True, publish=self.sent.append)
        self.part = learning.Learning(Rig(self.settings, None, self.camera, link))
        self.now_s = time.monotonic()

    def status(self, condition=lambda _: True):
        def turn():
            self.now_s += 1
            self.part.tick(self.now_s)
            return condition(self.sent[-1]) and self.sent[-1]

        return wait_until(turn)

    def assign(self, version, model, tail=None, **flags):
        orders = Orders(version=version, digest=digest_of(model), **flags)
        self.receive(Assignment(camera="yard", orders=orders, tail=tail or model))
        return self.status(lambda status: status.orders == orders)

    def receive(self, message):
        self.part.handlers()[type(message)](message, self.now_s)

    def is_eager(self):
        self.part.admit(FRAMES[0])
        return self.camera.policy.wants_keyframe(State(since_keyframe_s=0.1))

    def play(self, frames):
        for frame in frames:
            step = self.camera.step(self.part.admit(frame), frame.time_s)
            self.part.on_step(frame, step)
            if step.keyframe:
                answer = Answer(frame.number, DETECTIONS[frame.number])
                self.part.on_outcome(self.camera.receive(answer, frame.time_s + 0.01))
            self.part.tick(self.now_s)


@contextmanager
def started(policy="ada"):
    bench = Bench(policy)
    with closing(bench.part):
        yield bench


@pytest.fixture(autouse=True)
def short_lessons(monkeypatch):
    monkeypatch.setattr(lesson, "STEPS", 3)


def test_a_version_is_swapped_in_written_once_and_outlasts_a_restart():
    with started() as bench:
        bench.assign(2, IDLE)
        assert not bench.is_eager()
        bench.assign(3, EAGER)
        assert bench.is_eager()
        [file] = bench.settings.own_folder().iterdir()
        written = file.stat()
        for _ in range(5):
            bench.assign(3, EAGER)
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    with started() as bench:
        assert bench.status().version == 3
        assert bench.is_eager()


@pytest.mark.parametrize(
    ("model", "tail", "problem"),
    [
        (IDLE, IDLE[:-1], "damaged"),
        (b"not a network", None, "cannot load"),
        (leaning_to(DETECT, inputs="other"), None, "'other'"),
    ],
    ids=["damaged", "not onnx", "other inputs"],
)
def test_a_bad_version_leaves_the_last_good_one(model, tail, problem):
    with started() as bench:
        bench.assign(2, EAGER)
        status = bench.assign(3, model, tail)
        assert problem in status.problem
        assert bench.is_eager()
    with started() as bench:
        assert bench.status().version == 2


def test_a_write_that_never_reaches_the_disk_leaves_the_version_before(monkeypatch):
    def fail(_):
        raise OSError("no power")

    with started() as bench:
        bench.assign(2, EAGER)
        monkeypatch.setattr(os, "fsync", fail)
        assert bench.assign(3, IDLE).version == 3
    with started() as bench:
        assert bench.status().version == 2
        assert bench.is_eager()


@pytest.mark.parametrize("kept_bytes", [0, 40, -9])
def test_a_damaged_file_gives_way_to_the_shipped_policy(kept_bytes):
    with started() as bench:
        bench.assign(2, EAGER)
    [file] = bench.settings.own_folder().iterdir()
    file.write_bytes(file.read_bytes()[:kept_bytes])
    with started() as bench:
        assert bench.status().version is None
        assert bench.assign(2, EAGER).version == 2


def test_frames_go_on_while_a_lesson_is_stuck(monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(learning, "take_lesson", lambda start, *_: gate.wait(60) and start)
    with started() as bench:
        bench.assign(2, EAGER)
        bench.receive(Invitation.holding(weights_of(EAGER), camera="yard", round=5, inputs=INPUTS))
        bench.play(FRAMES)
        assert bench.assign(3, IDLE).round == 5
        gate.set()
        bench.status(lambda status: status.round is None)
    assert [message.round for message in bench.sent if isinstance(message, LocalWeights)] == [5]


def test_an_individual_camera_learns_alone_unless_it_must_stand_still(tmp_path, monkeypatch):
    # Lessons fade towards the shipped policy, so that one must be eager too.
    monkeypatch.setattr(learning, "SHIPPED_POLICY", tmp_path / "shipped.onnx")
    learning.SHIPPED_POLICY.write_bytes(EAGER)
    with started("individual") as bench:
        bench.assign(2, EAGER, explores=False)
        bench.play(FRAMES)
        bench.receive(Invitation.holding(weights_of(EAGER), camera="yard", round=5, inputs=INPUTS))
        bench.now_s += learning.ALONE_EVERY_S
        assert bench.status().ready
        bench.assign(2, EAGER, explores=True)
        bench.status(lambda status: status.own_rounds == 1)
        assert (bench.settings.own_folder() / "individual.onnx").read_bytes() != EAGER
        bench.assign(3, IDLE)
        assert bench.is_eager()
        assert all(isinstance(message, LearnerStatus) for message in bench.sent)
    with started("individual") as bench:
        assert bench.is_eager()
        bench.camera.controls = Controls(policy="ada")
        assert not bench.is_eager()


def test_a_fixed_rule_is_left_alone():
    with started("track") as bench:
        assert bench.assign(2, EAGER).mode == "rule"
        assert not bench.is_eager()
