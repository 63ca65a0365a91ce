"""Mosquitto on loopback, and a relay that makes the way to it slow, stalled or cut."""

import socket
import subprocess
import threading
import time
from contextlib import suppress

from common.settings import BrokerSettings

HOST = "127.0.0.1"


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout_s=120):
    """Poll `condition`, and return its first true value."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"not so after {timeout_s} s"
        time.sleep(0.02)
    return value


class Mosquitto:
    """Stores nothing, so it comes back empty from `stop` and `start`."""

    def __init__(self, program, folder):
        self.settings = BrokerSettings(port=free_port())
        config = folder / "mosquitto.conf"
        config.write_text(
            f"listener {self.settings.port} {HOST}\n"
            "allow_anonymous true\nset_tcp_nodelay true\nlog_dest none\n"
        )
        self._command = [program("mosquitto"), "-c", config]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen(self._command)
        wait_until(self._is_listening)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.settings.port)) == 0


class Relay:
    """Carries `uplink_bytes_per_s` towards the broker: None is no limit, and 0 a stall."""

    def __init__(self, broker, uplink_bytes_per_s=None):
        self.uplink_bytes_per_s = uplink_bytes_per_s
        self._broker = broker
        self._listener = socket.create_server((HOST, 0))
        self._sockets = []
        self._is_cut = False
        self.settings = broker.model_copy(update={"port": self._listener.getsockname()[1]})

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()

    def cut(self):
        """End every connection, lose what they hold, and take no other until `mend`."""
        self._is_cut = True
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self.uplink_bytes_per_s = None

    def mend(self):
        self._is_cut = False

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._is_cut:
                    near.close()
                    continue
                far = socket.create_connection((HOST, self._broker.port))
                self._sockets += [near, far]
                for way in (near, far, True), (far, near, False):
                    way[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, origin, destination, upwards):
        with suppress(OSError):
            while chunk := origin.recv(2048):
                while upwards and self.uplink_bytes_per_s == 0:
                    time.sleep(0.02)
                if upwards and (rate := self.uplink_bytes_per_s):
                    time.sleep(len(chunk) / rate)
                destination.sendall(chunk)
            destination.shutdown(socket.SHUT_WR)
