"""rpicam-vid and OpenCV's capture are stand-ins here: no real camera takes part."""

import json
import sys
import threading

import cv2
import numpy as np
import psutil
import pytest

from appliance.sources import LiveSource, devices, live
from common.errors import TandemError
from tests.support.streams import frame_where, problem_of

# Pure red as luma and two chromas, from the tables of Rec. 601 and Rec. 709.
RED_601, RED_709 = (81, 90, 240), (63, 102, 240)


@pytest.fixture
def rpicam(tmp_path, monkeypatch):
    """Install an rpicam-vid that runs `script`, in which `send(y, u, v)` writes one frame."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0.01)

    def install(script):
        (tmp_path / "rpicam-vid").write_text(f"""#!{sys.executable} -S
import json, os, sys, time
with open({str(tmp_path / "runs")!r}, "a") as runs:
    print(json.dumps([os.getpid(), sys.argv[1:]]), file=runs)
width, height = (int(sys.argv[sys.argv.index(name) + 1]) for name in ("--width", "--height"))
def send(y, u, v):
    quarter = width * height // 4
    sys.stdout.buffer.write(bytes([y]) * 4 * quarter + bytes([u]) * quarter + bytes([v]) * quarter)
    sys.stdout.flush()
    time.sleep(0.02)
{script}
""")
        (tmp_path / "rpicam-vid").chmod(0o755)
        (tmp_path / "runs").touch()
        return lambda: list(map(json.loads, (tmp_path / "runs").read_text().splitlines()))

    return install


@pytest.mark.parametrize(
    ("address", "size", "red"),
    [("picamera", (1280, 720), RED_709), ("picamera?size=640x480", (640, 480), RED_601)],
)
def test_the_pi_camera_gives_true_colours(rpicam, address, size, red):
    rpicam(f"while True: send(*{red}); sys.stderr.write('chatter' * 20000)")
    with LiveSource(address) as source:
        frame = frame_where(source, lambda frame: frame.number > 2)
    assert frame.size == size
    assert (frame.grey == red[0]).all()
    assert np.abs(frame.colour().astype(int) - (0, 0, 255)).max() <= 2


def test_options_reach_rpicam_vid_and_stopping_ends_it(rpicam, monkeypatch):
    monkeypatch.setattr(live, "STOP_WAIT_S", 30)
    runs = rpicam("send(1, 2, 3); time.sleep(600)")
    with LiveSource("picamera?size=128x64&mode=2304:1296:10:P&camera=1", fps=12.5) as source:
        problem_of(source, until=runs)
    ((pid, arguments),) = runs()
    for wanted in ("--timeout 0", "--framerate 12.5", "--mode 2304:1296:10:P", "--camera 1"):
        assert wanted in " ".join(arguments)
    assert not psutil.pid_exists(pid)


def test_rpicam_vids_own_error_is_passed_on(rpicam):
    rpicam("sys.exit('[0:01] INFO libcamera\\nERROR: *** no cameras available ***')")
    with LiveSource("picamera") as source:
        problem_of(source, "^rpicam-vid stopped: no cameras available$")


def test_a_silent_rpicam_vid_is_replaced(rpicam, monkeypatch):
    monkeypatch.setattr(devices, "PICAMERA_TIMEOUT_S", 0.3)
    runs = rpicam("os.write(1, b'half a frame'); time.sleep(600)")
    with LiveSource("picamera") as source:
        problem_of(source, until=lambda: len(runs()) >= 2)
        assert source.problem == "rpicam-vid gives no pictures"
        assert not psutil.pid_exists(runs()[0][0])


def test_a_missing_rpicam_vid_is_refused(rpicam):
    with pytest.raises(TandemError, match="install rpicam-apps"):
        LiveSource("picamera")


class StandInCapture:
    def __init__(self):
        self.settings, self.flowing, self.released = {}, threading.Event(), threading.Event()
        self.flowing.set()
        self.set, self.release = self.settings.__setitem__, self.released.set
        self.isOpened = lambda: True

    def read(self):
        self.flowing.wait()
        shape = self.settings[cv2.CAP_PROP_FRAME_HEIGHT], self.settings[cv2.CAP_PROP_FRAME_WIDTH]
        return True, np.random.default_rng().integers(0, 256, (*shape, 3), np.uint8)


@pytest.fixture
def device(tmp_path, monkeypatch):
    """Where every device's path leads. Nothing is there yet."""
    monkeypatch.setattr(devices, "Path", lambda _: tmp_path / "video0")
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0.01)
    return tmp_path / "video0"


def test_usb_faults_are_told_apart_quietly(device, capfd):
    with LiveSource("usb:0") as source:
        problem_of(source, "plugged in")
        device.touch()
        problem_of(source, "not a camera")
    assert capfd.readouterr().err == ""


def test_a_hung_capture_shows_and_does_not_stop_the_stopping(device, monkeypatch, caplog):
    capture = StandInCapture()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: capture)
    monkeypatch.setattr(live, "SILENT_S", 0.2)
    device.touch()
    with LiveSource("/dev/video0?size=64x48") as source:
        assert frame_where(source).size == (64, 48)
        capture.flowing.clear()
        problem_of(source, until=lambda: source.stuck_s > 0.5 and live.SILENT in caplog.text)
        assert source.problem == live.SILENT
    assert not capture.released.is_set()
    capture.flowing.set()
    assert capture.released.wait(30)
