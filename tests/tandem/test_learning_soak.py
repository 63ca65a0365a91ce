"""What learning costs a camera at 1280x720: frames, and memory."""

import time

import psutil
import pytest

from common.messages.learning import LearnerStatus
from common.messages.status import CameraStatus
from tests.support.brokers import Mosquitto
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, daemon_process

LESSONS = 3
LIMIT_MB = 200


@pytest.mark.soak
def test_lessons_cost_no_frames_and_little_memory(program, tmp_path):
    clip = tmp_path / "walker.mp4"
    write_walker_clip(clip, size=(1280, 720))
    with Mosquitto(program, tmp_path) as broker:
        shared = {"broker": {"port": broker.settings.port}}
        edge = {
            "data_folder": tmp_path,
            "detector": write_blob_detector(tmp_path / "blob.onnx"),
            "learning": {"round_every_s": 1, "sample_clip": False},
        }
        yard = {"name": "yard", "source": clip, "controls": {"alpha": 0.1, "beta": 0.1}}
        with (
            daemon_process("edge", tmp_path / "edge.toml", shared | edge),
            daemon_process("camera", tmp_path / "camera.toml", shared | yard) as camera,
            Observer(broker.settings, LearnerStatus) as observer,
        ):
            frames = dropped = resident_mb = 0
            for _ in range(LESSONS):
                observer.expect(LearnerStatus, lambda status: status.answers > 10)
                observer.expect(LearnerStatus, lambda status: status.round)
                before, began_s = observer.heard(CameraStatus)[-1], time.monotonic()
                resident_mb = max(resident_mb, psutil.Process(camera.pid).memory_info().rss / 1e6)
                observer.expect(LearnerStatus, lambda status: not status.round)
                print(f"\na lesson took {time.monotonic() - began_s:.1f} s", end="")
                after = observer.next(CameraStatus)
                frames += after.frames - before.frames
                dropped += after.dropped - before.dropped
    print(f"\nin lessons: {frames} frames, {dropped} dropped, {resident_mb:.0f} MB resident")
    assert not dropped
    assert resident_mb < LIMIT_MB
