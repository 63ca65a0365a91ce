import gc
import logging
import shutil
import socket
import subprocess
import time
from itertools import pairwise

import numpy as np
import psutil
import pytest

from appliance.sources import LiveSource, decoding, feeds, health, live, local_queue, read_recording
from common.errors import TandemError
from common.frames import Frame
from tests.support.clips import write_walker_clip
from tests.support.streams import (
    MjpegCamera,
    RtspCamera,
    frame_where,
    http_server,
    problem_of,
    send_whole,
)


@pytest.fixture
def hurried(monkeypatch):
    """The same rules, with shorter waits."""
    monkeypatch.setattr(decoding, "READ_TIMEOUT_S", 0.7)
    monkeypatch.setattr(health, "FROZEN_S", 0.5)
    monkeypatch.setattr(live, "SILENT_S", 0.5)
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0.01)
    monkeypatch.setattr(live, "LONGEST_RETRY_S", 0.1)


def recovers(source):
    since_s = time.monotonic()
    return frame_where(source, lambda frame: frame.time_s > since_s and source.problem is None)


def test_a_file_loops_no_faster_than_real_time(tmp_path):
    write_walker_clip(tmp_path / "short.mp4", frames=5, fps=20)
    started_s = time.monotonic()
    with LiveSource(str(tmp_path / "short.mp4")) as source:
        frames = [frame_where(source) for _ in range(12)]
        assert source.problem is None
    assert started_s + 11 / 20 <= frames[-1].time_s <= time.monotonic()
    assert all(a.number < b.number and a.time_s < b.time_s for a, b in pairwise(frames))
    assert source.next(60) is None


def test_a_crop_applies_to_grey_and_colour(walker):
    with LiveSource(str(walker[0]), crop=(0.25, 0.5, 1, 0.75)) as source:
        frame = frame_where(source)
    whole = list(read_recording(walker[0]))[(frame.number - 1) % 30]
    assert np.array_equal(frame.grey, whole.grey[120:180, 80:])
    assert np.array_equal(frame.colour(), whole.colour()[120:180, 80:])


def test_fps_caps_the_rate():
    with MjpegCamera(fps=100) as camera, LiveSource(camera.url, fps=10) as source:
        first = frame_where(source)
        last = frame_where(source, lambda frame: frame.number >= first.number + 8)
    assert last.time_s - first.time_s >= 0.69


def test_a_slow_consumer_stays_at_the_present_and_counts_its_losses():
    with MjpegCamera(fps=200) as camera, LiveSource(camera.url) as source:
        taken = 0
        while source.dropped < 50:
            time.sleep(0.1)
            asked_s = time.monotonic()
            frame = frame_where(source)
            taken += 1
            assert asked_s - frame.time_s <= local_queue.MAX_AGE_S
            assert source.queued <= local_queue.MAX_FRAMES
        assert frame.number - taken <= source.dropped


def test_the_queue_drops_by_age_and_by_count():
    queue, now_s = local_queue.LocalQueue(), time.monotonic()
    queue.put(Frame(1, now_s - 1, None, None))
    assert (queue.get(0), queue.dropped) == (None, 1)
    for number in range(2, 12):
        queue.put(Frame(number, now_s + 1000, None, None))
    assert (len(queue), queue.dropped, queue.get(0).number) == (8, 3, 4)


@pytest.mark.parametrize(
    ("address", "options", "reason"),
    [
        ("nowhere.mp4", {}, "nowhere.mp4: no such file"),
        (" ", {}, "empty"),
        ("gopher://127.0.0.1/", {}, "gopher:// is not one of"),
        ("rtsp:/admin:secret@127.0.0.1/", {}, "starts with rtsp://"),
        ("usb:front", {}, "as in usb:0"),
        ("usb:0?rate=5", {}, "options are size"),
        ("picamera?size=800x600", {}, "multiple of 128"),
        ("picamera?mode=wide", {}, "mode=2304:1296"),
        ("usb:0", {"fps": 0}, "fps must be"),
        ("usb:0", {"crop": (0.5, 0, 0.5, 1)}, "a crop is"),
    ],
)
def test_what_can_never_work_is_refused_at_once(address, options, reason):
    with pytest.raises(TandemError, match=reason) as refusal:
        LiveSource(address, **options)
    assert "secret" not in str(refusal.value)


def test_a_file_that_vanishes_is_a_problem_until_it_returns(hurried, tmp_path):
    write_walker_clip(tmp_path / "kept.mp4", frames=3)
    path = shutil.copy(tmp_path / "kept.mp4", tmp_path / "played.mp4")
    with LiveSource(str(path)) as source:
        path.unlink()
        problem_of(source, "no such file")
        shutil.copy(tmp_path / "kept.mp4", path)
        recovers(source)


@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("down", "server"),
        ("silent", "no pictures|does not answer"),
        ("frozen", "repeats one picture"),
        ("damaged", "no pictures|nothing that can be decoded"),
    ],
)
def test_a_fault_is_reported_and_outlived(hurried, mode, words, capfd):
    with MjpegCamera() as camera, LiveSource(camera.url) as source:
        before = frame_where(source)
        camera.mode = mode
        problem_of(source, words)
        camera.resize((96, 64))
        camera.mode = "live"
        recovers(source)
        after = frame_where(source, lambda frame: frame.size == (96, 64))
    assert after.number > before.number
    assert (before.colour().shape, after.colour().shape) == ((120, 160, 3), (64, 96, 3))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("mode", ["frozen", "damaged", "silent"])
def test_a_connection_that_stays_bad_is_replaced(hurried, monkeypatch, mode):
    monkeypatch.setattr(live, "FROZEN_RECONNECT_S", 0.6)
    monkeypatch.setattr(feeds, "LONGEST_I_FRAME_GAP_S", 0.6)
    with MjpegCamera() as camera, LiveSource(camera.url) as source:
        frame_where(source)
        camera.mode, connections = mode, camera.connections
        problem_of(source, until=lambda: camera.connections > connections)


def test_a_source_dead_at_start_backs_off_logs_once_and_joins_later(caplog):
    caplog.set_level(logging.INFO)
    started_s = time.monotonic()
    with MjpegCamera(mode="down") as camera, LiveSource(camera.url) as source:
        problem_of(source, until=lambda: camera.connections >= 3)
        assert time.monotonic() - started_s >= 0.25 + 0.5
        camera.mode = "live"
        recovers(source)
    assert [record.levelname for record in caplog.records] == ["WARNING", "INFO"]


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_server_that_accepts_and_says_nothing(monkeypatch, scheme):
    monkeypatch.setattr(decoding, "OPEN_TIMEOUT_S", 0.3)
    server = socket.create_server(("127.0.0.1", 0))
    with server, LiveSource(f"{scheme}://127.0.0.1:{server.getsockname()[1]}/yard") as source:
        assert problem_of(source) == "it does not answer"


def test_a_hundred_flaps_leave_nothing_behind(monkeypatch, caplog):
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0)
    caplog.set_level(logging.INFO)
    process = psutil.Process()

    def usage_after(connections):
        problem_of(source, until=lambda: camera.connections >= connections)
        return np.array([process.num_threads(), process.num_fds(), process.memory_info().rss / 1e6])

    camera = MjpegCamera(mode="flapping", size=(640, 480), fps=1000)
    gc.disable()  # what waits for the collector counts as left behind
    try:
        with camera, LiveSource(camera.url) as source:
            early = usage_after(20)
            growth = usage_after(120) - early
            assert frame_where(source).number > 100
    finally:
        gc.enable()
    assert (growth < [8, 8, 30]).all(), growth
    assert len(caplog.records) == 10


def test_a_served_file_is_played_in_real_time(walker):
    with http_server(lambda request: send_whole(request, walker[0].read_bytes())) as host:
        started_s = time.monotonic()
        with LiveSource(f"http://{host}/walker.mp4") as source:
            assert frame_where(source, lambda frame: frame.number > 9).time_s >= started_s + 9 / 15


@pytest.mark.parametrize(
    ("typed", "real"),
    [("s3@cret", "s3@cret"), ("s3%40c", "s3@c"), ("s3%40c", "s3%40c"), ("s3 %+#", "s3 %+#")],
)
def test_awkward_passwords_work_over_http(hurried, typed, real):
    camera = MjpegCamera(login=f"admin:{real}")
    with camera, LiveSource(f"http://admin:{typed}@{camera.host}/video") as source:
        frame_where(source)
        assert source.name == camera.url


def test_rtsp_through_a_bad_day(hurried, program, walker, convert, tmp_path, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    login = "admin:s3@cr%41t"
    camera = RtspCamera(program, tmp_path, login=login)
    with camera, LiveSource(f"rtsp://{login}@{camera.host}/yard") as source:
        problem_of(source, "connection refused")
        camera.start(convert("large.mp4", "-g 5"))
        assert recovers(source).size == (320, 240)

        camera.freeze()
        problem_of(source, "does not answer")
        camera.thaw()
        recovers(source)

        camera.stop()
        problem_of(source, "connection refused")
        camera.start(convert("small.mp4", "-g 5 -vf scale=160:90"))
        assert recovers(source).colour().shape == (90, 160, 3)

        with LiveSource(f"rtsp://admin:s3wrong@{camera.host}/yard") as stranger:
            problem_of(stranger, "password was refused")
    assert camera.url in caplog.text
    assert "s3" not in caplog.text + capfd.readouterr().err + source.name


def test_damaged_h264_is_ridden_out_on_one_connection(convert, caplog, capfd):
    whole = convert("whole.h264", "-g 5 -bf 0").read_bytes()
    hurt = np.frombuffer(whole, np.uint8).copy()
    hurt[100::97] ^= 0xFF
    ending = convert("ending.h264", "-g 5 -bf 0 -s 160x90").read_bytes()
    requests = []

    def answer(request):
        requests.append(request.path)
        request.send_response(200)
        request.end_headers()
        request.wfile.write(whole + hurt.tobytes())
        while True:
            request.wfile.write(ending)
            time.sleep(0.1)

    with http_server(answer) as host, LiveSource(f"http://{host}/live.h264") as source:
        frame_where(source, lambda frame: frame.size == (160, 90))
    assert len(requests) == 1
    assert len(caplog.records) <= 1
    assert capfd.readouterr().err == ""


@pytest.fixture
def certificate(program, tmp_path):
    """A self-signed certificate for 127.0.0.1, with its key, in one file."""
    path = tmp_path / "camera.pem"
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera"
    places = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-", "-out", "-"]
    path.write_bytes(subprocess.check_output([program("openssl"), *make.split(), *places]))
    return path


def needs_trust(address, certificate, monkeypatch):
    with LiveSource(address) as source:
        problem_of(source, "certificate")
        assert source.next(0) is None
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        recovers(source)


def test_https_checks_the_certificate(hurried, walker, certificate, monkeypatch):
    clip = walker[0].read_bytes()
    with http_server(lambda request: send_whole(request, clip), certificate) as host:
        needs_trust(f"https://{host}/walker.mp4", certificate, monkeypatch)


def test_rtsps_checks_the_certificate(hurried, program, convert, certificate, monkeypatch):
    with RtspCamera(program, certificate.parent, certificate=certificate) as camera:
        camera.start(convert("clip.mp4", "-g 5"))
        needs_trust(camera.url, certificate, monkeypatch)


def test_a_snapshot_address_is_explained(convert):
    jpeg = convert("snapshot.jpg", "-frames:v 1").read_bytes()
    server = http_server(lambda request: send_whole(request, jpeg))
    with server as host, LiveSource(f"http://{host}/snapshot.jpg") as source:
        problem_of(source, "snapshot")


@pytest.mark.soak
@pytest.mark.parametrize("fault", ["ends", "silent", "frozen"])
def test_health_tells_within_ten_seconds(program, convert, tmp_path, fault):
    still = "-vf loop=-1:1 -frames:v 300 -bf 0 -qp 25" * (fault == "frozen")
    with RtspCamera(program, tmp_path) as camera, LiveSource(camera.url) as source:
        camera.start(convert("clip.mp4", f"-g 15 {still}"))
        recovers(source)
        started_s = time.monotonic()
        {"ends": camera.stop, "silent": camera.freeze, "frozen": lambda: None}[fault]()
        problem = problem_of(source)
        print(f"{problem} after {time.monotonic() - started_s:.1f} s")
        assert time.monotonic() - started_s < 10
