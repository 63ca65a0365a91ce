"""A worker's daemon, assembled."""

import logging

from common.link import Link
from common.settings import DetectorSettings, WorkerSettings
from edge.worker_daemon import Jobs, WorkerDaemon
from edge.workers import Detects, LocalWorker
from models.detectors import load_detector

log = logging.getLogger(__name__)


def open_detector(settings: DetectorSettings) -> Detects:
    detector = load_detector(
        settings.detector, kind=settings.detector_kind, threads=settings.detector_threads
    )
    log.info("detecting with %s on %s", detector.name, detector.provider)
    return detector


def open_worker(settings: WorkerSettings, detector: Detects | None = None) -> WorkerDaemon:
    link = Link(settings.broker, camera=settings.name)
    worker = LocalWorker(detector or open_detector(settings))
    return WorkerDaemon(link, [Jobs(link, settings.name, worker)])
