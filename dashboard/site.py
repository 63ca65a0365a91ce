"""What the features share: the store, the broker, the browsers, the metrics and each other."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from prometheus_client import CollectorRegistry, Metric
from prometheus_client.registry import Collector
from werkzeug.exceptions import ServiceUnavailable

from common.link import Link
from common.messages.codec import Message
from common.settings import DashboardSettings
from dashboard.signin import Gate
from dashboard.viewers import Viewers
from edge.store.database import open_store

log = logging.getLogger(__name__)

Kind = TypeVar("Kind", bound=Message)
Service = TypeVar("Service")

TICK_S = 0.1
CONFIRM_S = 5.0
REPEAT_S = 1.0


class Site:
    """Services call `listen` and `every` while they are made.

    What they pass runs on one thread, which also carries the live pictures, so it must be quick.
    """

    def __init__(self, settings: DashboardSettings) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.link = Link(settings.broker)
        self.gate = Gate(settings, self.store)
        self.viewers = Viewers()
        self.metrics = CollectorRegistry()
        self._services: dict[type, Any] = {Site: self}
        self._listeners: defaultdict[type[Message], list[Callable[[Any], None]]] = defaultdict(list)
        self._timers: list[_Timer] = []

    def __getitem__(self, kind: type[Service]) -> Service:
        """The one service of this kind."""
        if kind not in self._services:
            make: Callable[..., Service] = kind
            self._services[kind] = make(self)
        service: Service = self._services[kind]
        return service

    def listen(self, kind: type[Kind], handle: Callable[[Kind], None]) -> None:
        self._listeners[kind].append(handle)

    def every(self, period_s: float, work: Callable[[], None]) -> None:
        self._timers.append(_Timer(period_s, work))

    def measure(self, collect: Callable[[], Iterable[Metric]]) -> None:
        """Add the metrics that `collect` gives at each scrape."""
        self.metrics.register(_Collector(collect))

    def send(self, message: Message) -> bool:
        """Publish from any thread. False means that the message did not leave."""
        return self.link.publish(message)

    def ask(self, message: Message, done: Callable[[], object], whom: str = "edge") -> None:
        """From a route: repeat `message` until `done()`, or refuse the request with a 503."""
        if not self.send(message):
            raise ServiceUnavailable(f"The {whom} cannot be reached, so nothing was changed.")
        first_s = sent_s = time.monotonic()
        while not done():
            if (now_s := time.monotonic()) - first_s > CONFIRM_S:
                raise ServiceUnavailable(f"The {whom} has not confirmed the change.")
            if now_s - sent_s > REPEAT_S:
                self.send(message)
                sent_s = now_s
            time.sleep(0.02)

    def start(self) -> None:
        self.link.listen(self._listeners)
        threading.Thread(target=self._run, name="site", daemon=True).start()

    def _run(self) -> None:
        with self.link:
            while True:
                for message, _ in self.link.receive(TICK_S):
                    for handle in self._listeners[type(message)]:
                        _survive(handle, message)
                now_s = time.monotonic()
                for timer in self._timers:
                    if now_s >= timer.due_s:
                        timer.due_s = now_s + timer.period_s
                        _survive(timer.work)


@dataclass
class _Timer:
    period_s: float
    work: Callable[[], None]
    due_s: float = 0


class _Collector(Collector):
    def __init__(self, collect: Callable[[], Iterable[Metric]]) -> None:
        self._collect = collect

    def collect(self) -> Iterable[Metric]:
        return self._collect()


def _survive(work: Callable[..., None], *arguments: object) -> None:
    """One feature's fault must not end the live view for all."""
    try:
        work(*arguments)
    except Exception:
        log.exception("%s failed", work)
