"""Starts the demo's processes, and says where to look once they all answer."""

import logging
import os
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from common.errors import TandemError
from common.link import Link
from common.messages.status import CameraStatus, EdgeStatus
from common.settings import BrokerSettings, DashboardSettings
from tandem.demo.broker import start_broker
from tandem.demo.children import Children
from tandem.demo.views import camera_views

HOST = "127.0.0.1"
POLL_S = 0.05


def run_demo(sources: Sequence[str], port: int, detector: str, detector_kind: str | None) -> None:
    logging.disable()  # each daemon logs its own troubles
    _check_port(port)
    views = camera_views(sources)
    names = [view["name"] for view in views]
    folder = _data_folder()
    broker = start_broker()
    daemon = {
        "log_level": "error",
        "broker": broker.model_dump() | {"password": broker.password.get_secret_value()},
    }
    server = daemon | {"data_folder": folder}

    with Children(folder / f"port-{port}") as children:
        detection = {"detector": detector, "detector_kind": detector_kind}
        children.start("the edge", "edge", server | detection)
        for view in views:
            state = {"state_folder": folder / "cameras"}
            children.start(f"camera {view['name']}", "camera", daemon | view | state)
        children.start("the dashboard", "dashboard", server | {"host": HOST, "port": port})
        # These imports are slow, so they are done while the others start.
        from dashboard.signin import sign_in_path
        from tandem.demo import counting, summaries
        from tandem.demo.leftovers import forget_others

        _wait_for_heartbeats(children, broker, set(names))
        forget_others(broker, folder, set(names))
        for feature in (counting, summaries):
            feature.set_up(broker, folder, names, not sources)
        while not _page_answers(port):
            children.check()
            time.sleep(POLL_S)
        path = sign_in_path(DashboardSettings(data_folder=folder, host=HOST, port=port))
        print("Tandem is running. Open this link, and press Ctrl-C to stop.", file=sys.stderr)
        print(f"http://{HOST}:{port}{path}", flush=True)
        while True:
            children.check()
            time.sleep(0.25)


def _data_folder() -> Path:
    folder = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "tandem/demo"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.absolute()


def _check_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise TandemError(f"cannot use port {port}: {cause}; choose another with --port") from None


def _wait_for_heartbeats(children: Children, broker: BrokerSettings, cameras: set[str]) -> None:
    """With no deadline, because the edge may have a detector to download."""
    silent: set[str | None] = {None, *cameras}  # None is the edge
    with Link(broker, [EdgeStatus, CameraStatus]) as link:
        while silent:
            children.check()
            for status, _ in link.receive(POLL_S):
                silent.discard(status.camera if isinstance(status, CameraStatus) else None)


def _page_answers(port: int) -> bool:
    try:
        with closing(HTTPConnection(HOST, port, timeout=1)) as connection:
            connection.request("GET", "/")
            connection.getresponse()
    except (OSError, HTTPException):
        return False
    return True
