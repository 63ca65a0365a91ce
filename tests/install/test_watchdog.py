import os
import secrets
import socket
import subprocess
import sys

import cv2
import pytest

from common.watchdog import Watchdog
from tandem.supervised import NO_BROKER
from tests.support.brokers import free_port, wait_until
from tests.support.clips import walker_pictures

IMPATIENT = "from tandem import cli, supervised; supervised.HUNG_S = 2; cli.main()"


@pytest.fixture
def systemd(monkeypatch):
    """The socket at which systemd would listen."""
    name = secrets.token_hex(8)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{name}")
        listener.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        yield listener


def test_a_state_stays_one_line_and_children_cannot_feed(systemd):
    Watchdog().feed("no frames: a\nMAINPID=1")
    assert systemd.recv(999) == b"READY=1\nWATCHDOG=1\nSTATUS=no frames: a MAINPID=1"
    assert not Watchdog().hungry


def test_a_hung_capture_call_starves_the_watchdog_and_stopping_still_works(systemd, tmp_path):
    for number, (picture, _) in enumerate(walker_pictures(frames=2)):
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
    file = tmp_path / "camera.toml"
    file.write_text(f'name = "Gate"\nsource = "{tmp_path}"\nbroker.port = {free_port()}\n')

    def starved():
        try:
            return not systemd.recv(999)
        except TimeoutError:
            return True

    with subprocess.Popen([sys.executable, "-c", IMPATIENT, "camera", file]) as camera:
        try:
            for _ in range(2):  # a dead broker is no reason for a restart
                assert systemd.recv(999).decode().endswith(NO_BROKER)
            os.mkfifo(tmp_path / "pipe")  # with no writer, opening it never ends
            (tmp_path / "pipe").replace(tmp_path / "1.png")
            systemd.settimeout(3)
            wait_until(starved)
            assert camera.poll() is None
            camera.terminate()
            assert camera.wait(60) == 0
        finally:
            camera.kill()
