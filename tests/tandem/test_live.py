"""A camera and the edge, as the commands assemble them, over Mosquitto."""

import time
from contextlib import ExitStack

import pytest

from appliance import uplink
from appliance.parts import CameraPart, keyframes, previews
from common.controls import Controls
from common.messages.controls import ChangeControls
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import ANSWERED, LOST, CameraStatus, EdgeStatus
from common.messages.viewing import Detected, Preview, Watch
from common.pictures import decode_picture
from common.settings import CameraSettings, EdgeSettings
from tandem.camera import open_camera
from tandem.edge import open_edge
from tests.support.brokers import Mosquitto, Relay, wait_until
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, turning

NAME = "a/# <b> 入口"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_walker_clip(folder / "walker.mp4")
    write_blob_detector(folder / "blob.onnx")
    return folder


class Site:
    def __init__(self, broker, observer, files, data_folder):
        self.broker, self.observer = broker, observer
        self._files, self._data_folder = files, data_folder

    def edge(self):
        settings = EdgeSettings(
            broker=self.broker.settings,
            data_folder=self._data_folder,
            detector=str(self._files / "blob.onnx"),
            detector_threads=1,
        )
        return turning(open_edge(settings))

    def camera(self, broker=None, **controls):
        settings = CameraSettings(
            broker=broker or self.broker.settings,
            name=NAME,
            source=str(self._files / "walker.mp4"),
            controls=Controls(**{"policy": "interval:5"} | controls),
        )
        return turning(open_camera(settings))

    def status(self, condition=lambda _: True):
        return self.observer.next(CameraStatus, condition)

    def change(self, **changes):
        wait_until(lambda: self.observer.publish(ChangeControls(camera=NAME, changes=changes)))


@pytest.fixture
def site(program, files, tmp_path, caplog):
    kinds = Preview, Detected, Keyframe, KeyframeAnswer
    with Mosquitto(program, tmp_path) as broker, Observer(broker.settings, *kinds) as observer:
        yield Site(broker, observer, files, tmp_path / "data")
    assert not [record for record in caplog.get_records("call") if record.exc_info]


def is_red_inside(message):
    picture = decode_picture(message.tail)
    height, width = picture.shape[:2]
    left, top, right, bottom = message.boxes[0].edges
    inside = picture[
        int(top * height) : int(bottom * height), int(left * width) : int(right * width)
    ]
    return (inside[..., 2] > 150).mean() > 0.8


def test_the_walker_is_tracked_and_pictures_flow_only_while_someone_watches(site, monkeypatch):
    observer = site.observer
    with site.edge(), site.camera():
        status = site.status(lambda status: status.objects == 1 and status.accuracy)
        assert 0 < status.keyframes < status.frames
        assert ANSWERED in status.decisions
        assert min(status.round_trip_s, status.handling_s, status.uplink_bytes) > 0
        assert not observer.heard(Preview)
        assert not observer.heard(Detected)

        monkeypatch.setattr(previews, "LEASE_S", 0.5)
        wait_until(lambda: observer.publish(Watch(camera=NAME)) and observer.heard(Preview))
        preview, detected = observer.expect(Preview), observer.expect(Detected)
        assert is_red_inside(preview)
        assert is_red_inside(detected)
        assert preview.boxes[0].id is not None

        def a_heartbeat_passes_with_no_preview():
            before = site.status()
            observer.heard(Preview).clear()
            site.status(lambda status: status.frames > before.frames + 3)
            return not observer.heard(Preview)

        wait_until(a_heartbeat_passes_with_no_preview)


def test_controls_survive_restarts_of_the_camera_the_edge_and_the_broker(site):
    with site.edge(), site.camera(beta=3):
        site.status(lambda status: status.objects)
        site.change(alpha=-1)
        site.change(colour="red")
        site.change(alpha=7)
        assert site.status(lambda status: status.controls.alpha == 7).controls.beta == 3
        site.observer.expect(EdgeStatus, lambda status: status.bad_messages == 2)

    site.broker.stop()
    with site.edge(), site.camera(beta=9):
        site.broker.start()
        status = site.status(lambda status: status.controls.alpha == 7 and status.objects)
        assert status.controls.beta == 9
        site.change(classes=["car"])
        assert site.status(lambda status: status.objects == 0).controls.alpha == 7


def test_without_the_edge_tracking_goes_on_and_then_the_state_is_unknown(site, monkeypatch):
    monkeypatch.setattr(uplink, "BLIND_AFTER_S", 0)  # leaves the answers' timeout
    monkeypatch.setattr(keyframes, "SILENCE_S", 2)
    with site.camera():
        with site.edge():
            site.status(lambda status: status.objects == 1)
        statuses = [site.status()]
        while statuses[-1].objects is not None:
            statuses.append(site.observer.expect(CameraStatus))
        assert {status.objects for status in statuses} == {1, None}
        assert statuses[-1].frames > statuses[0].frames
        assert statuses[-1].accuracy is None
        site.status(lambda status: LOST in status.decisions and status.unanswered)
        site.observer.publish(Watch(camera=NAME))
        assert not site.observer.expect(Preview).known
        with site.edge():
            site.status(lambda status: status.objects == 1)


def test_two_cameras_with_one_name_are_reported_but_a_restart_is_not(site, caplog):
    with site.edge():
        with site.camera():
            site.status(lambda status: status.objects)
        with site.camera():
            site.status(lambda status: status.objects)
            assert not any(status.clashes for status in site.observer.heard(EdgeStatus))
            with site.camera():
                site.observer.expect(EdgeStatus, lambda status: status.clashes == (NAME,))
                wait_until(lambda: f"another camera is also named {NAME!r}" in caplog.text)


def test_a_repeated_answer_is_counted_and_changes_nothing(site):
    with site.edge(), site.camera(policy="track"):
        answer = site.observer.expect(KeyframeAnswer)
        site.observer.publish(answer.model_copy(update={"boxes": ()}))
        assert site.status(lambda status: status.ignored_answers == 1).objects == 1


def test_on_a_slow_uplink_the_camera_sends_less_and_answers_stay_fresh(site):
    with ExitStack() as stack:
        relay = stack.enter_context(Relay(site.broker.settings))
        stack.enter_context(site.edge())
        stack.enter_context(site.camera(relay.settings, policy="detect"))
        keyframe_bytes = len(site.observer.expect(Keyframe).tail)
        relay.uplink_bytes_per_s = keyframe_bytes * 15 / 10  # a tenth of the clip's frames
        first = site.status()
        last = site.status(lambda status: status.frames > first.frames + 60)
        assert last.keyframes - first.keyframes < (last.frames - first.frames) / 3
        assert last.objects == 1
        assert last.unsent > first.unsent
        site.observer.next(KeyframeAnswer, lambda answer: answer.frame > first.frames + 30)


def test_a_part_can_skip_frames_and_sees_each_step_and_outcome(site):
    class EvenFrames(CameraPart):
        def __init__(self):
            self.stepped, self.answered = [], []

        def admit(self, frame):
            return None if frame.number % 2 else frame

        def on_step(self, frame, step):
            self.stepped.append(step.frame)

        def on_outcome(self, outcome):
            self.answered.append(outcome.frame)

    with site.edge(), site.camera() as daemon:
        daemon.parts = [*daemon.parts, part := EvenFrames()]
        wait_until(lambda: len(part.answered) > 2)
    assert part.answered[-1] in part.stepped
    assert not any(number % 2 for number in part.stepped[1:])


def test_no_daemon_minds_the_wall_clock(site, monkeypatch):
    hours = iter(range(10**9))
    with site.edge(), site.camera():
        first = site.status(lambda status: status.objects)
        monkeypatch.setattr(time, "time", lambda: 1.8e9 + (-1) ** next(hours) * 36000)
        last = site.status(lambda status: status.keyframes > first.keyframes + 2)
    assert (last.objects, last.unanswered) == (1, first.unanswered)
