"""The camera's memory over ten minutes of 1280x720, watched, against a real edge and broker."""

import time
from statistics import median

import psutil
import pytest

from common.messages.status import CameraStatus
from common.messages.viewing import Preview, Watch
from tests.support.brokers import Mosquitto
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, daemon_process

MINUTES = 10
LIMIT_MB = 200
FLAT_MB = 5


@pytest.mark.soak
@pytest.mark.timeout(MINUTES * 60 + 180)
def test_the_camera_stays_small_and_flat(program, tmp_path):
    clip = tmp_path / "walker.mp4"
    write_walker_clip(clip, frames=120, size=(1280, 720))
    with Mosquitto(program, tmp_path) as broker:
        shared = {"broker": {"port": broker.settings.port}}
        edge = {"data_folder": tmp_path, "detector": write_blob_detector(tmp_path / "blob.onnx")}
        with (
            daemon_process("edge", tmp_path / "edge.toml", shared | edge),
            daemon_process(
                "camera", tmp_path / "camera.toml", shared | {"name": "yard", "source": clip}
            ) as camera,
            Observer(broker.settings, Preview) as observer,
        ):
            observer.expect(CameraStatus, lambda status: status.objects)
            resident_mb = []
            for _ in range(MINUTES * 60):
                observer.publish(Watch(camera="yard"))
                observer.heard(Preview)
                resident_mb.append(psutil.Process(camera.pid).memory_info().rss / 1e6)
                time.sleep(1)
            observer.next(Preview, lambda preview: preview.boxes)
            status = observer.next(CameraStatus)

    minutes_mb = [median(resident_mb[start:][:60]) for start in range(0, len(resident_mb), 60)]
    print(f"\nresident MB by minute: {[round(mb, 1) for mb in minutes_mb]}")
    print(f"highest {max(resident_mb):.1f}; {status.frames} frames, {status.keyframes} keyframes")
    assert max(resident_mb) < LIMIT_MB
    assert minutes_mb[-1] - minutes_mb[1] < FLAT_MB
