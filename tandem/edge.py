"""The edge's daemon, assembled. A new feature adds its part to the list."""

from collections.abc import Iterator
from contextlib import contextmanager

from common.link import Link
from common.settings import EdgeSettings
from edge.cameras import Cameras
from edge.daemon import EdgeDaemon
from edge.detection import Detection
from edge.queue import FairQueue
from edge.store.database import migrate, open_store
from edge.viewing import Viewing
from edge.workers import Detects, LocalWorker
from tandem.wiring import counting, integrations, learning, summaries
from tandem.worker import open_detector


@contextmanager
def open_edge(settings: EdgeSettings, detector: Detects | None = None) -> Iterator[EdgeDaemon]:
    store = open_store(settings)
    migrate(store)
    worker = LocalWorker(detector or open_detector(settings))
    link = Link(settings.broker)
    viewing = Viewing(link)
    parts = [
        Detection(
            link,
            FairQueue(settings.queue_capacity, settings.longest_wait_s),
            worker,
            listeners=[viewing.show],
        ),
        viewing,
        Cameras(link, store),
    ]
    for feature in (counting, learning, summaries, integrations):
        parts += feature.parts(settings, link, store)
    try:
        with EdgeDaemon(link, parts) as daemon:
            yield daemon
    finally:
        store.dispose()
