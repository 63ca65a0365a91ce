"""The loop of `tandem worker`: a detector that takes its keyframes from the edge's queue."""

import logging
from concurrent.futures import Future
from typing import Any

from common.link import Link
from common.messages.workers import Finding, Job, JobDone, WorkerStatus
from common.parts import Handlers, Part
from edge.daemon import EdgeDaemon
from edge.workers import LocalWorker, Task

log = logging.getLogger(__name__)


class Jobs(Part):
    """It queues nothing, so the edge's queue is the only one and its length stays true."""

    def __init__(self, link: Link, name: str, worker: LocalWorker) -> None:
        self._link, self._name, self._worker = link, name, worker
        self._job: tuple[str, Future[Finding]] | None = None

    def handlers(self) -> Handlers:
        return {Job: self._start}

    def tick(self, now_s: float) -> None:
        if self._job and self._job[1].done():
            job, finding, self._job = self._job[0], self._job[1].result(), None
            if finding.failure:
                log.error("%s: %s", finding.failure, finding.cause)
            self._link.publish(JobDone(worker=self._name, id=job, finding=finding))

    def report(self, now_s: float) -> dict[str, Any]:
        return {
            "worker": self._name,
            "detector": self._worker.detector,
            "provider": self._worker.provider,
            "job": self._job[0] if self._job else None,
        }

    def close(self) -> None:
        self._worker.close()

    def _start(self, job: Job, at_s: float) -> None:
        if self._job is None:
            finding = self._worker.submit(Task(job.tail, job.class_ids, job.hurried), at_s)
            finding.add_done_callback(lambda _: self._link.wake())
            self._job = job.id, finding


class WorkerDaemon(EdgeDaemon):
    def status(self, fields: dict[str, Any]) -> WorkerStatus:
        return WorkerStatus(**fields)
