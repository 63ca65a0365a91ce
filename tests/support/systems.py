"""Running daemons, and an observer that sees what a dashboard would."""

import subprocess
import sys
import threading
from collections import defaultdict, deque
from contextlib import contextmanager

from common.link import Link
from common.messages.status import CameraStatus, EdgeStatus
from tandem.demo.children import as_toml
from tests.support.brokers import wait_until

TANDEM = [sys.executable, "-P", "-m", "tandem"]


@contextmanager
def turning(opened):
    """Run a daemon, such as `open_camera(settings)`, in a thread. What it raises is raised here."""
    stopping, failures = threading.Event(), []

    def loop():
        try:
            while not stopping.is_set():
                daemon.turn()
        except Exception as error:
            failures.append(error)

    with opened as daemon:
        thread = threading.Thread(target=loop)
        thread.start()
        try:
            yield daemon
        finally:
            stopping.set()
            thread.join()
            if failures:
                raise failures[0]


@contextmanager
def daemon_process(command, file, settings):
    """Run `tandem COMMAND FILE`, having written `settings` there."""
    file.write_text(as_toml(settings), "utf-8")
    with subprocess.Popen([*TANDEM, command, file]) as process:
        try:
            yield process
        finally:
            process.kill()


class Observer(Link):
    """Keeps the latest messages of each kind, heartbeats included."""

    def __init__(self, broker, *kinds):
        super().__init__(broker, [CameraStatus, EdgeStatus, *kinds])
        self._heard = defaultdict(lambda: deque(maxlen=200))

    def __enter__(self):
        super().__enter__()
        wait_until(lambda: self.connected)
        return self

    def heard(self, kind):
        for message, _ in self.receive():
            self._heard[type(message)].append(message)
        return self._heard[kind]

    def expect(self, kind, condition=lambda _: True):
        """Wait for a `kind` that meets `condition`, using up those before it."""

        def find():
            messages = self.heard(kind)
            while messages:
                if condition(message := messages.popleft()):
                    return message
            return None

        return wait_until(find)

    def next(self, kind, condition=lambda _: True):
        """Like `expect`, for a message that is still to come."""
        self.heard(kind).clear()
        return self.expect(kind, condition)
