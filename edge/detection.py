"""From keyframes to answers: the one queue, and the workers that it feeds."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from common.link import Link
from common.messages.detection import Keyframe, KeyframeAnswer, Refusal
from common.messages.status import WorkerReport
from common.messages.workers import Finding, JobDone, WorkerStatus
from common.parts import Handlers, Part
from common.recent import Recent
from common.topics import MAX_CAMERAS
from edge.queue import Dropped, FairQueue
from edge.workers import LANES, LocalWorker, RemoteWorker, Task, Worker

log = logging.getLogger(__name__)

MAX_REMOTE_WORKERS = 64
FORGET_WORKER_S = 3600.0
# With this much work waiting, a late answer costs more accuracy than a coarser one.
HURRY_S = 0.25

Listener = Callable[[Keyframe, KeyframeAnswer], None]


@dataclass(frozen=True)
class Ticket:
    keyframe: Keyframe
    arrived_s: float
    reassigned: bool = False


@dataclass(frozen=True)
class _Job:
    ticket: Ticket
    started_s: float
    finding: Future[Finding]


@dataclass
class _Desk:
    """A worker, with its jobs and its record."""

    worker: Worker
    jobs: list[_Job] = field(default_factory=list)
    answered: int = 0
    last_job_s: float = 0
    jobs_s: Recent = field(default_factory=Recent)

    def report(self, now_s: float) -> WorkerReport:
        return WorkerReport(
            name=self.worker.name,
            detector=self.worker.detector,
            provider=self.worker.provider,
            up=self.worker.is_up(now_s),
            answered=self.answered,
            load=min(self.jobs_s.per_second(now_s), 1),
            job_s=self.jobs_s.mean(now_s),
        )


class Detection(Part):
    """Every new keyframe gets one reply: its boxes, or the reason why there are none."""

    def __init__(
        self,
        link: Link,
        queue: FairQueue[Ticket],
        worker: LocalWorker,
        listeners: Sequence[Listener] = (),
    ) -> None:
        self._link = link
        self._queue = queue
        self._own = worker
        self._listeners = listeners
        self._desks: dict[str | None, _Desk] = {None: _Desk(worker)}
        self._remote: dict[str, RemoteWorker] = {}
        self._newest_frame: dict[tuple[str, str], int] = {}  # by camera and session
        self._answered = self._hurried = self._reassigned = self._bad_boxes = 0
        self._dropped: Counter[str] = Counter()
        self._detection_s = Recent()

    def handlers(self) -> Handlers:
        return {Keyframe: self._enqueue, WorkerStatus: self._hear, JobDone: self._take_finding}

    def tick(self, now_s: float) -> None:
        for name, remote in list(self._remote.items()):
            remote.check(now_s)
            if now_s - remote.heard_s > FORGET_WORKER_S and not self._desks[name].jobs:
                del self._remote[name], self._desks[name]
        self._serve(now_s)

    def report(self, now_s: float) -> dict[str, Any]:
        workers = [desk.report(now_s) for desk in self._desks.values()]
        return {
            "detector": self._own.detector,
            "provider": self._own.provider,
            "queue_length": len(self._queue),
            "queue_capacity": self._queue.capacity,
            "answered": self._answered,
            "hurried": self._hurried,
            "reassigned": self._reassigned,
            "dropped": self._dropped,
            "bad_boxes": self._bad_boxes,
            "load": fmean(worker.load for worker in workers if worker.up),
            "detection_s": self._detection_s.mean(now_s),
            "workers": workers,
        }

    def close(self) -> None:
        self._own.close()

    def _serve(self, now_s: float) -> None:
        for desk in self._desks.values():
            for job in [job for job in desk.jobs if job.finding.done()]:
                desk.jobs.remove(job)
                self._finish(desk, job, now_s)
        self._refuse_all(self._queue.expire(now_s), now_s)
        # The quickest first, so a slow machine takes only what the others have no time for.
        for desk in sorted(self._desks.values(), key=lambda desk: desk.last_job_s):
            if not desk.jobs and desk.worker.is_ready(now_s) and (waiting := self._queue.take()):
                self._start(desk, waiting.item, now_s, hurried=self._is_behind(desk))
        own = self._desks[None]
        if len(own.jobs) < LANES and self._is_behind(own) and (waiting := self._queue.take()):
            self._start(own, waiting.item, now_s, hurried=True)

    def _is_behind(self, desk: _Desk) -> bool:
        return len(self._queue) * desk.last_job_s / len(self._desks) > HURRY_S

    def _start(self, desk: _Desk, ticket: Ticket, now_s: float, *, hurried: bool) -> None:
        self._hurried += hurried
        task = Task(ticket.keyframe.tail, ticket.keyframe.class_ids, hurried)
        finding = desk.worker.submit(task, now_s)
        finding.add_done_callback(lambda _: self._link.wake())
        desk.jobs.append(_Job(ticket, now_s, finding))

    def _hear(self, status: WorkerStatus, at_s: float) -> None:
        name = status.worker
        if name not in self._remote:
            if len(self._remote) == MAX_REMOTE_WORKERS:
                log.error("%r cannot join: an edge keeps %d workers", name, MAX_REMOTE_WORKERS)
                return
            self._remote[name] = RemoteWorker(self._link, name)
            self._desks[name] = _Desk(self._remote[name])
        self._remote[name].hear(status, at_s)

    def _take_finding(self, done: JobDone, at_s: float) -> None:
        if remote := self._remote.get(done.worker):
            remote.finish(done, at_s)

    def _enqueue(self, keyframe: Keyframe, at_s: float) -> None:
        sender = keyframe.camera, keyframe.session
        if keyframe.frame <= self._newest_frame.get(sender, -1):
            self._dropped["repeated"] += 1
            return
        self._newest_frame[sender] = keyframe.frame
        if len(self._newest_frame) > 2 * MAX_CAMERAS:
            del self._newest_frame[next(iter(self._newest_frame))]
        self._put(Ticket(keyframe, at_s), at_s)
        self._serve(time.monotonic())  # a backlog of messages must not leave detectors idle

    def _put(self, ticket: Ticket, now_s: float) -> None:
        self._refuse_all(self._queue.put(ticket.keyframe.camera, ticket, now_s), now_s)

    def _finish(self, desk: _Desk, job: _Job, now_s: float) -> None:
        ticket, keyframe = job.ticket, job.ticket.keyframe
        if error := job.finding.exception():
            log.warning("took a keyframe back from the worker %r: %s", desk.worker.name, error)
            self._reassign(ticket, now_s)
            return
        finding = job.finding.result()
        if finding.failure:
            log.error("no answer for %s (%s): %s", keyframe.camera, finding.failure, finding.cause)
            self._refuse(ticket, finding.failure, job.started_s)
            return
        desk.answered += 1
        desk.last_job_s = now_s - job.started_s
        desk.jobs_s.add(desk.last_job_s, now_s)
        self._answered += 1
        self._bad_boxes += finding.bad_boxes
        self._detection_s.add(finding.detection_s, now_s)
        answer = self._reply(
            keyframe,
            boxes=finding.boxes,
            sure_score=finding.sure_score,
            waiting_s=job.started_s - ticket.arrived_s,
            detection_s=finding.detection_s,
        )
        for listener in self._listeners:
            listener(keyframe, answer)

    def _reassign(self, ticket: Ticket, now_s: float) -> None:
        """Only once: it may be the keyframe that brings workers down."""
        if ticket.reassigned:
            self._refuse(ticket, "detector failed", now_s)
        else:
            self._reassigned += 1
            self._put(replace(ticket, reassigned=True), now_s)

    def _refuse_all(self, drops: Iterable[Dropped[Ticket]], now_s: float) -> None:
        for drop in drops:
            log.warning(
                "overloaded: dropped a keyframe of %s (%s)", drop.waiting.camera, drop.cause
            )
            self._refuse(drop.waiting.item, drop.cause, now_s)

    def _refuse(self, ticket: Ticket, cause: Refusal, waited_until_s: float) -> None:
        self._dropped[cause] += 1
        self._reply(ticket.keyframe, refusal=cause, waiting_s=waited_until_s - ticket.arrived_s)

    def _reply(self, keyframe: Keyframe, **fields: Any) -> KeyframeAnswer:
        answer = KeyframeAnswer(
            camera=keyframe.camera,
            session=keyframe.session,
            frame=keyframe.frame,
            queue_length=len(self._queue),
            **fields,
        )
        self._link.publish(answer)
        return answer
