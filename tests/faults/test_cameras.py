"""Faults that reach a running camera through its stream, its uplink or its power supply."""

import time
from contextlib import ExitStack

import pytest
from sqlalchemy import select

from appliance.parts import CameraPart, reports
from appliance.uplink import ANSWER_TIMEOUT_S
from common.controls import Controls
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import CameraStatus
from common.messages.viewing import Watch
from common.settings import CameraSettings, EdgeSettings
from common.topics import Topic
from edge.counting.ledger import Ledger
from edge.store.database import open_store
from edge.store.events import EventRow, RunRow
from tandem.camera import open_camera
from tandem.edge import open_edge
from tests.support.audit import rows
from tests.support.brokers import Mosquitto, Relay, wait_until
from tests.support.graphs import write_blob_detector
from tests.support.streams import MjpegCamera
from tests.support.systems import Observer, turning

FPS = 15


class Witness(CameraPart):
    """Notes each frame's size and boxes, and each answer that the tracker took in."""

    def __init__(self):
        self.steps, self.answers = [], []

    def on_step(self, frame, step):
        self.steps.append((frame, step))

    def on_outcome(self, outcome):
        self.answers.append(outcome.frame)


class Site(ExitStack):
    def __init__(self, program, folder):
        super().__init__()
        self.broker = self.enter_context(Mosquitto(program, folder)).settings
        self.observer = self.enter_context(Observer(self.broker, Keyframe, KeyframeAnswer))
        self.relay = self.enter_context(Relay(self.broker))
        self.stream = self.enter_context(MjpegCamera(fps=FPS, size=(320, 240)))
        detector = str(write_blob_detector(folder / "blob.onnx"))
        self.edge = EdgeSettings(
            broker=self.broker, data_folder=folder, detector=detector, detector_threads=1
        )

    def camera(self, name="yard", source=None, policy="interval:5"):
        settings = CameraSettings(
            broker=self.relay.settings,
            name=name,
            source=source or self.stream.url,
            controls=Controls(policy=policy),
        )
        return turning(open_camera(settings))

    def status(self, condition, name="yard"):
        return self.observer.next(CameraStatus, lambda it: it.camera == name and condition(it))


@pytest.fixture
def site(program, tmp_path, caplog):
    with Site(program, tmp_path) as site:
        yield site
    assert not [record for record in caplog.get_records("call") if record.exc_info]


def test_a_source_that_is_dead_at_start_stops_no_other_camera(site):
    with (
        MjpegCamera(mode="down", fps=FPS) as dead,
        turning(open_edge(site.edge)),
        site.camera("gate", dead.url),
        site.camera(),
    ):
        site.status(lambda status: status.objects == 1)
        status = site.status(lambda status: status.source_problem, "gate")
        assert (status.frames, status.objects) == (0, None)
        dead.mode = "live"
        site.status(lambda status: status.objects == 1, "gate")


def test_an_answer_for_the_old_size_puts_no_box_on_the_new_one(site):
    with turning(open_edge(site.edge)), site.camera() as daemon:
        site.status(lambda status: status.objects == 1)
        daemon.parts = [*daemon.parts, witness := Witness()]
        site.relay.uplink_bytes_per_s = 0
        witness.steps.clear()
        wait_until(lambda: daemon.link.in_transit(Topic.KEYFRAME.path("yard")))
        site.stream.resize((96, 64))
        wait_until(lambda: witness.steps and witness.steps[-1][0].size == (96, 64))
        small_from = min(frame.number for frame, _ in witness.steps if frame.size == (96, 64))
        site.observer.heard(KeyframeAnswer).clear()
        witness.answers.clear()
        site.relay.uplink_bytes_per_s = None
        site.observer.expect(KeyframeAnswer, lambda it: it.frame < small_from and it.boxes)
        wait_until(lambda: witness.answers and witness.steps[-1][1].tracks)
    assert min(witness.answers) >= small_from
    for frame, step in witness.steps:
        if frame.number >= small_from and step.tracks is not None:
            assert frame.number > min(witness.answers)
            assert (step.tracks.boxes[:, 2:] - step.tracks.boxes[:, :2] < 48).all()


def test_events_from_a_boot_that_the_edge_never_dated_are_kept_and_marked(
    site, monkeypatch, tmp_path
):
    monkeypatch.setattr(reports, "BOOT_ID", boot_id := tmp_path / "boot_id")
    boot_id.write_text("first")
    with monkeypatch.context() as deaf:
        deaf.setattr(Ledger, "file", lambda *_: None)
        with turning(open_edge(site.edge)), site.camera() as first:
            site.status(lambda status: status.objects == 1 and status.keyframes > 2)

    boot_id.write_text("second")
    store, events = open_store(site.edge), select(RunRow.session, EventRow.placed).join(EventRow)
    site.callback(store.dispose)
    began_s = time.time()
    with turning(open_edge(site.edge)), site.camera() as second:
        wait_until(lambda: (second.rig.session, True) in rows(store, events))
    assert set(rows(store, events)) == {(first.rig.session, False), (second.rig.session, True)}
    for (start_s,) in rows(store, select(EventRow.start_s).where(EventRow.placed)):
        assert began_s < start_s < time.time()


@pytest.mark.soak
def test_a_minute_on_a_tenth_of_the_uplink_builds_no_backlog(site):
    with turning(open_edge(site.edge)), site.camera(policy="detect") as daemon:
        wanted_bytes_per_s = FPS * len(site.observer.expect(Keyframe).tail)
        site.relay.uplink_bytes_per_s = wanted_bytes_per_s / 10
        daemon.parts = [*daemon.parts, witness := Witness()]
        wait_until(lambda: witness.steps)
        ages_s, held, until_s = [], [], time.monotonic() + 60
        while time.monotonic() < until_s:
            site.observer.publish(Watch(camera="yard"))  # previews want the uplink too
            answer = site.observer.next(KeyframeAnswer)
            taken_s = [frame.time_s for frame, _ in witness.steps if frame.number == answer.frame]
            ages_s += [time.monotonic() - each for each in taken_s]
            held.append(len(daemon.link._client._out_messages))
        status = site.status(lambda status: True)
    print(f"\n{len(ages_s)} answers, at most {max(ages_s):.1f} s old; {max(held)} messages held")
    assert len(ages_s) > 20
    assert max(ages_s) < ANSWER_TIMEOUT_S
    assert max(held) < 20
    assert status.keyframes < status.frames / 5
    assert status.objects == 1
