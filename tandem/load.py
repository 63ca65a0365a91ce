"""A whole site on loopback for `tandem load`: Mosquitto, the edge and the dashboard."""

import itertools
import json
import math
import multiprocessing
import shutil
import socket
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

from common.errors import TandemError
from common.logs import start_logging
from common.pictures import decode_picture, encode_keyframe, encode_preview
from common.settings import BrokerSettings, EdgeSettings
from edge.store import accounts
from edge.store.database import migrate, open_store
from edge.workers import Detects
from lab.bench.detector import spread_frames
from lab.bench.load import WARM_UP_S, Footage, ReplayedDetector
from tandem.demo.children import Children
from tandem.edge import open_edge
from tandem.signals import exit_on_signals
from tandem.supervised import run
from tandem.worker import open_detector

HOST = "127.0.0.1"
PICTURES = 6
REQUEST_GAP_S = 0.25
PATIENCE_S = 10.0
# What an operator's pages and a scraper ask for.
REQUESTS = (
    ("GET", "/api/cameras", None),
    ("GET", "/api/camera/history?name=Camera+000&span=minutes", None),
    ("GET", "/metrics", None),
    ("PATCH", "/api/camera/controls?name=Camera+000", '{"alpha": %d}'),
)


@dataclass(frozen=True)
class LoadedSite:
    edge: EdgeSettings
    port: int
    token: str

    def ask(self, method: str, path: str, body: str | None = None) -> bytes | None:
        """The dashboard's answer, or None if it fails."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection(HOST, self.port, timeout=PATIENCE_S)) as connection:
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                return response.read() if response.status == 200 else None
        except (OSError, HTTPException):
            return None

    def hurried_share(self) -> float:
        """Of the keyframes answered so far. It is NaN if the edge does not say."""
        status = json.loads(self.ask("GET", "/api/edge") or "{}").get("status")
        return float(status["hurried"] / max(status["answered"], 1)) if status else math.nan

    @contextmanager
    def timing_requests(self) -> Iterator[dict[str, list[float]]]:
        """Meanwhile, time each of `REQUESTS` in turn. One that fails takes for ever."""
        times_s: defaultdict[str, list[float]] = defaultdict(list)
        stopping = threading.Event()

        def keep_asking() -> None:
            stopping.wait(WARM_UP_S)
            for turn, (method, path, body) in enumerate(itertools.cycle(REQUESTS)):
                if stopping.wait(REQUEST_GAP_S):
                    return
                start_s = time.monotonic()
                answer = self.ask(method, path, body and body % (1 + turn % 7))
                took_s = math.inf if answer is None else time.monotonic() - start_s
                times_s[f"{method} {path.partition('?')[0]}"].append(took_s)

        thread = threading.Thread(target=keep_asking, daemon=True)
        thread.start()
        try:
            yield times_s
        finally:
            stopping.set()
            thread.join()


def read_footage(video: Path) -> Footage:
    images = [image for _, image in spread_frames(video, PICTURES)]
    return Footage(list(map(encode_keyframe, images)), list(map(encode_preview, images)))


@contextmanager
def open_site(detector: str, kind: str | None, replay: Footage | None) -> Iterator[LoadedSite]:
    """With `replay`, the detector sees those keyframes once and the edge repeats its answers."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="tandem-load-")))
        broker = _start_mosquitto(folder, stack)
        edge = EdgeSettings(
            broker=broker, data_folder=folder, detector=detector, detector_kind=kind
        )
        store = open_store(edge)
        migrate(store)
        accounts.add_account(store, "load", None)
        site = LoadedSite(edge, _free_port(), accounts.issue(store, "load", "token"))
        store.dispose()

        replayed = None
        if replay:
            detect = open_detector(edge).detect
            replayed = ReplayedDetector([detect(decode_picture(jpeg)) for jpeg in replay.keyframes])
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(edge, replayed))
        process.start()
        stack.callback(process.join)
        stack.callback(process.terminate)
        children = stack.enter_context(Children(folder / "settings"))
        dashboard = {"data_folder": folder, "port": site.port, "log_level": "error"}
        children.start("the dashboard", "dashboard", dashboard | {"broker": {"port": broker.port}})
        while b'"queue_length"' not in (site.ask("GET", "/api/edge") or b""):
            children.check()
            if not process.is_alive():
                raise TandemError("the edge did not start")
            time.sleep(REQUEST_GAP_S)
        yield site


def _serve(settings: EdgeSettings, detector: Detects | None) -> None:
    exit_on_signals()
    start_logging("edge", "error")
    try:
        with open_edge(settings, detector) as daemon:
            run(daemon)
    except TandemError as error:
        raise SystemExit(f"tandem: {error}") from None


def _start_mosquitto(folder: Path, stack: ExitStack) -> BrokerSettings:
    program = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")
    if program is None:
        raise TandemError("this benchmark needs Mosquitto: install the package mosquitto")
    broker, file = BrokerSettings(host=HOST, port=_free_port()), folder / "mosquitto.conf"
    options = "allow_anonymous true", "set_tcp_nodelay true", "log_dest none"
    file.write_text("\n".join([f"listener {broker.port} {HOST}", *options, ""]))
    process = stack.enter_context(subprocess.Popen([program, "-c", file]))
    stack.callback(process.terminate)
    return broker


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        port: int = probe.getsockname()[1]
        return port
