import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest
import requests

from tandem.demo.views import camera_views
from tests.support.brokers import HOST, free_port, wait_until
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import TANDEM


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The user's folder, which happens to hold a package named like one of Tandem's."""
    write_walker_clip(tmp_path / "入口.mp4")
    write_blob_detector(tmp_path / "blob.onnx")
    (tmp_path / "models.py").write_text("raise ImportError('the wrong models')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path


def command(*sources, port=None, detector="blob.onnx"):
    return [*TANDEM, "demo", *sources, "--port", str(port or free_port()), "--detector", detector]


@contextmanager
def demo(stop):
    """Yield a signed-in browser and the demo's processes. After `stop`, none may be left."""
    port, family = free_port(), []
    with subprocess.Popen(command("入口.mp4", port=port), stdout=subprocess.PIPE) as process:
        try:
            link = process.stdout.readline().decode().strip()
            assert link.startswith(f"http://{HOST}:{port}/")
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            with requests.Session() as browser:
                browser.trust_env = False
                browser.headers["X-Requested-With"] = "test"
                api = f"http://{HOST}:{port}/api/cameras"
                assert browser.get(api).status_code == 401
                assert browser.get(link).ok
                yield browser, api, family
            process.send_signal(stop)
            assert process.wait(40) == (-stop if stop == signal.SIGKILL else 0)
            wait_until(lambda: not any(map(is_alive, family)))
        finally:
            process.kill()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def camera_once(browser, api, condition):
    return wait_until(lambda: [each for each in browser.get(api).json() if condition(each)])[0]


def test_the_demo_runs_on_loopback_keeps_its_controls_and_leaves_nothing_running(folder):
    with demo(signal.SIGINT) as (browser, api, family):
        camera = camera_once(browser, api, lambda camera: camera["keyframes"])
        assert camera["name"] == "入口"
        addresses = {each.laddr.ip for process in family for each in process.net_connections()}
        assert addresses == {HOST}
        assert (folder / "data/tandem/demo").stat().st_mode & 0o077 == 0
        edge = api.replace("cameras", "edge")
        wait_until(lambda: browser.get(edge).json()["status"])
        controls = api.replace("cameras", "camera/controls")
        assert browser.patch(controls, params={"name": "入口"}, json={"alpha": 7}).ok
    assert not list(folder.glob("data/**/*.toml"))

    with demo(signal.SIGKILL) as (browser, api, _):
        camera_once(
            browser,
            api,
            lambda camera: camera["status"] and camera["status"]["controls"]["alpha"] == 7,
        )


@pytest.mark.soak
def test_the_demo_makes_a_summary_unasked(folder):
    with demo(signal.SIGINT) as (browser, api, _):
        api = api.replace("cameras", "summaries")

        def ready():
            return [each for each in browser.get(api).json()["items"] if each["state"] == "ready"]

        [summary] = wait_until(ready, 150)
        assert summary["length_s"] > 1
        assert browser.get(f"{api}/{summary['token']}/video").content[4:8] == b"ftyp"


def refusal(arguments):
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


def test_a_taken_port_is_refused_in_one_line(folder):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in refusal(command("入口.mp4", port=port))


def test_an_unreadable_source_is_refused_in_one_line(folder):
    assert "missing.mp4" in refusal(command("入口.mp4", "missing.mp4"))
    line = refusal(command(f"rtsp://me:s3cret@{HOST}:{free_port()}/live"))
    assert "/live" in line
    assert "s3cret" not in line


def test_an_unknown_detector_is_refused_in_one_line(folder):
    assert "no detector 'dter'" in refusal(command("入口.mp4", detector="dter"))


def test_each_source_gets_a_name_of_its_own_and_a_dead_stream_stops_no_other(folder):
    port = free_port()
    views = camera_views(["入口.mp4", f".{os.sep}入口.mp4", f"rtsp://me:pw@{HOST}:{port}/live"])
    assert [view["name"] for view in views[:2]] == ["入口", "入口 2"]
    assert views[2]["name"] == f"{HOST}:{port}/live"
