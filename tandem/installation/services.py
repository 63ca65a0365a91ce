"""The services of an installation, where they keep things, and what systemd says of them."""

import os
import subprocess
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from common.errors import TandemError
from common.settings.broker import SiteBrokerSettings
from tandem.supervised import WORKING

SETTINGS = Path("/etc/tandem")
CURRENT = Path("/opt/tandem/current")

START_S = 180.0
STEADY_S = 5.0


@dataclass(frozen=True)
class Service:
    kind: str
    file: Path  # its settings
    user: str
    instance: str = ""

    @property
    def unit(self) -> str:
        return f"tandem-{self.kind}" + (f"@{self.instance}" if self.instance else "")

    def show(self, name: str) -> str:
        return call("systemctl", "show", "--value", f"--property={name}", self.unit)

    @property
    def enabled(self) -> bool:
        return self.show("UnitFileState") == "enabled"

    @property
    def started(self) -> bool:
        """Whether systemd keeps it running, or tries to."""
        return self.show("ActiveState") in ("active", "activating")

    @property
    def running(self) -> bool:
        return self.show("SubState") == "running"

    @property
    def state(self) -> str:
        """The daemon's own word on its work."""
        return self.show("StatusText")


BROKER, EDGE, DASHBOARD = SITE = [
    Service(kind, SETTINGS / f"{kind}.toml", "tandem") for kind in ("broker", "edge", "dashboard")
]
WORKER = Service("worker", SETTINGS / "worker/worker.toml", "tandem-worker")


def camera_service(instance: str) -> Service:
    file = SETTINGS / "cameras" / instance / "camera.toml"
    return Service("camera", file, "tandem-camera", instance)


def cameras() -> list[Service]:
    files = sorted(SETTINGS.glob("cameras/*/camera.toml"))
    return [camera_service(file.parent.name) for file in files]


def need_root() -> None:
    if os.geteuid() != 0:
        raise TandemError("this needs root: run it with sudo")


def installed() -> list[Service]:
    """Those that have settings on this machine."""
    need_root()
    return [service for service in (*SITE, WORKER, *cameras()) if service.file.exists()]


def site_settings() -> SiteBrokerSettings:
    """Where the data is. Unlike the edge's settings, these can be read when the keys are lost."""
    if not BROKER.file.exists():
        raise TandemError("no edge is installed on this machine")
    return SiteBrokerSettings.read(BROKER.file)


def call(*command: object, user: str | None = None) -> str:
    """What `command` prints. If it fails, its last words are the error."""
    words = [*(("runuser", "-u", user, "--") if user else ()), *map(str, command)]
    done = subprocess.run(words, cwd="/", capture_output=True, text=True, check=False)
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2].removeprefix("tandem: ")
        raise TandemError(said or f"{command[0]} failed")
    return done.stdout.strip()


def systemctl(*words: str, services: Iterable[Service]) -> None:
    if units := [service.unit for service in services]:
        call("systemctl", *words, *units)


def start(services: Collection[Service], working: Collection[Service] = ()) -> None:
    """Start `services`, and see that they stay up and that those of `working` say they work."""
    # No camera hands over what it has counted until the rest has shown that it starts.
    for stage in (set(services) - {BROKER}, set(services) & {BROKER}):
        systemctl("start", "--no-block", services=stage)
        _watch(stage, (), steady_s=0)
    _watch(services, working, STEADY_S)


def _watch(services: Collection[Service], working: Collection[Service], steady_s: float) -> None:
    restarts = {service: service.show("NRestarts") for service in services}
    first_s = unsteady_s = time.monotonic()
    while True:
        now_s, waiting = time.monotonic(), []
        for service in services:
            phase = service.show("SubState")
            if phase == "dead":  # its count of restarts is reset only once it starts
                restarts[service] = "0"
            elif phase == "auto-restart" or service.show("NRestarts") != restarts[service]:
                raise TandemError(f"{service.unit} stopped:\n{_last_words(service)}")
            if phase != "running" or (service in working and service.state != WORKING):
                waiting.append(service)
        if not waiting and now_s - unsteady_s >= steady_s:
            return
        if waiting:
            unsteady_s = now_s
            if now_s - first_s > START_S:
                late = waiting[0]
                raise TandemError(f"{late.unit} does not work: {late.state or _last_words(late)}")
        time.sleep(0.5)


def _last_words(service: Service) -> str:
    call("journalctl", "--sync")
    return call("journalctl", "--output=cat", "--lines=8", f"--identifier={service.unit}")
