"""A whole site as its units would run it: over TLS, and with a process for each service."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack, suppress

import psutil
import requests

from common import joining
from common.layout import Layout, Line, Region
from common.messages.counting import Scene
from common.messages.layouts import ChangeLayout
from common.messages.status import CameraStatus
from common.settings import CameraSettings, DashboardSettings
from edge.store import accounts
from tandem.demo.children import as_toml
from tests.support.brokers import HOST, wait_until
from tests.support.clips import write_passer_clip
from tests.support.graphs import write_yolo
from tests.support.sites import SecureSite
from tests.support.systems import TANDEM, Observer

LAYOUT = Layout(
    lines=[Line(name="middle", start=(0.5, 0), end=(0.5, 1))],
    zones=[Region(name="east", corners=[(0.55, 0), (0.95, 0), (0.95, 1), (0.55, 1)])],
)
PATIENCE_S = 300  # for processes to start on a loaded machine


class Service:
    """`tandem COMMAND FILE`. What it logs, in all its runs, is kept beside its settings."""

    def __init__(self, command, file, settings, environment=()):
        file.write_text(as_toml(settings), "utf-8")
        self.file, self.environment = file, dict(environment)
        # In a group of its own it would otherwise outlive a test run that is killed.
        self._command = ["setpriv", "--pdeathsig=TERM", *TANDEM, command, file]
        self._process = None

    def start(self):
        with self.file.with_suffix(".log").open("ab") as log:
            environment = os.environ | self.environment
            self._process = subprocess.Popen(
                self._command, stderr=log, env=environment, process_group=0
            )

    def signal(self, number):
        """Children get it too, as under systemd."""
        os.killpg(self._process.pid, number)

    def kill(self):
        if self._process:
            with suppress(ProcessLookupError):
                self.signal(signal.SIGKILL)
            self._process.wait()
            self._process = None

    def stop(self):
        self._process.terminate()
        assert self._process.wait(PATIENCE_S) == 0, self.log
        self._process = None

    @property
    def process(self):
        assert self._process.poll() is None, self.log
        return psutil.Process(self._process.pid)

    @property
    def log(self):
        return self.file.with_suffix(".log").read_text("utf-8")


class Premises:
    """Enter it for the broker, the dashboard and the edge, and then `add_camera`."""

    def __init__(self, program, folder, *, data_folder=None, **edge):
        program("mosquitto")
        self.folder, self.data_folder = folder, data_folder or folder / "data"
        self.clip = write_passer_clip(folder / "passer.mp4")
        self.site = site = SecureSite(self.data_folder)
        self.store = site.store
        place = {"data_folder": self.data_folder}
        detector = {"detector": write_yolo(folder / "blob.onnx", sides=(128, 128))}
        tables = {
            "broker": {"host": HOST, "port": site.settings.port},
            "dashboard": {"host": HOST, "port": site.port},
            "edge": detector | {"detector_threads": 1, "learning": {"sample_clip": False}} | edge,
        }
        for name in "dashboard", "edge":
            tables[name] |= {"broker": {"login": site.keys.login(name)}}
        self.services = {
            name: Service(name, folder / f"{name}.toml", place | table)
            for name, table in tables.items()
        }
        self.broker, self.dashboard, self.edge = self.services.values()
        self.cameras = {}
        site.dashboard = DashboardSettings.read(self.dashboard.file)
        accounts.add_account(self.store, "robot", None)
        self.login = {"Authorization": f"Bearer {accounts.issue(self.store, 'robot', 'token')}"}

    def __enter__(self):
        with ExitStack() as stack:
            stack.callback(self._kill_all)
            self.broker.start()
            self.dashboard.start()
            self.observer = stack.enter_context(Observer(self.site.service("dashboard"), Scene))
            # Only now, since under libfaketime 0.9.10 the sleep between two attempts would fail.
            self.edge.start()
            self.wait_for_dashboard()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def add_camera(self, name, *, policy="interval:3", environment=(), **settings):
        """Join and start a camera. Unless it is given a source, something passes every 4 s."""
        login = self.folder / f"{name}.json"
        login.write_text(joining.join(self.site.code(name), "camera")[1].model_dump_json())
        table = {"name": name, "source": self.clip, "state_folder": self.folder / "state"}
        table |= {"broker": {"login": login}, "controls": {"policy": policy}} | settings
        camera = Service("camera", self.folder / f"{name}.toml", table, environment)
        self.cameras[name] = self.services[name] = camera
        camera.start()
        return camera

    def draw_layouts(self):
        """Give each camera `LAYOUT`, and wait until it counts by it."""

        def all_count():
            scenes = {scene.camera: scene for scene in self.observer.heard(Scene)}
            lacking = [
                name for name in self.cameras if name not in scenes or not scenes[name].zones
            ]
            for name in lacking:
                self.observer.publish(ChangeLayout(camera=name, layout=LAYOUT))
            time.sleep(0.5)
            return not lacking

        wait_until(all_count, PATIENCE_S)

    def status(self, name, condition=lambda _: True):
        return self.observer.next(CameraStatus, lambda it: it.camera == name and condition(it))

    def state_folder(self, name):
        return CameraSettings.read(self.cameras[name].file).own_folder()

    def get(self, path, **query):
        address, authority = self.site.address + path, self.site.keys.authority
        return requests.get(address, query, headers=self.login, verify=authority, timeout=40)

    def wait_for_dashboard(self):
        def answers():
            time.sleep(0.2)
            with suppress(requests.ConnectionError, requests.Timeout):
                return self.get("/api/cameras").ok

        wait_until(answers, PATIENCE_S)

    def _kill_all(self):
        for service in self.services.values():
            service.kill()
        self.store.dispose()
