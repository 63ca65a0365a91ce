"""Detectors at work on keyframes: in this process, or on another machine."""

import logging
import math
import secrets
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np

from common.boxes import Detections, Image
from common.classes import CLASS_NAMES
from common.errors import TandemError
from common.link import Link
from common.messages.boxes import pack_boxes
from common.messages.status import HEARTBEAT_S
from common.messages.workers import Finding, Job, JobDone, WorkerStatus
from common.pictures import decode_picture
from models.pictures import size_of

log = logging.getLogger(__name__)

LANES = 2  # one detection leaves cores idle between its layers, which a second can use
PATIENCE_S = 3 * HEARTBEAT_S
LONGEST_JOB_S = 5.0  # no camera waits longer
REST_S = 5.0  # a detector that fails at once would otherwise be ready for every keyframe


class Detects(Protocol):
    name: str
    provider: str

    def detect(self, image: Image, hurried: bool = False) -> Detections: ...


class Task(NamedTuple):
    jpeg: bytes
    class_ids: tuple[int, ...]
    hurried: bool = False


class WorkerLostError(TandemError):
    """No finding will come from this worker, but another may give one."""


class LocalWorker:
    """A detector in this process, off the loop's thread."""

    name = None

    def __init__(self, detector: Detects) -> None:
        self.detector, self.provider = detector.name, detector.provider
        self._detect = detector.detect
        self._threads = ThreadPoolExecutor(LANES, "detector")

    def is_up(self, now_s: float) -> bool:
        return True

    is_ready = is_up

    def submit(self, task: Task, now_s: float) -> Future[Finding]:
        return self._threads.submit(self._find, task)

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def _find(self, task: Task) -> Finding:
        start_s, image = time.monotonic(), None
        try:
            image = decode_picture(task.jpeg)
            found = self._detect(image, task.hurried)
            # Dropping only those boxes would turn a broken detector into "nothing there".
            if not (np.isfinite(found.boxes).all() and np.isfinite(found.scores).all()):
                raise TandemError("it returned numbers that are not finite")
            left, top, right, bottom = found.boxes.T
            good = found[(right > left) & (bottom > top)].of_classes(CLASS_NAMES)
            return Finding(
                boxes=pack_boxes(good.of_classes(task.class_ids), size_of(image)),
                sure_score=found.sure_score,
                bad_boxes=len(found) - len(good),
                detection_s=time.monotonic() - start_s,
            )
        except Exception as error:
            return Finding(
                failure="bad picture" if image is None else "detector failed",
                cause=str(error)[:300],
            )


class RemoteWorker:
    """The edge's end of `tandem worker`.

    A job lasts only while the worker's heartbeats name it. That one rule covers a crash, a
    restart, a cut cable and a lost message alike.
    """

    def __init__(self, link: Link, name: str) -> None:
        self.name, self.detector, self.provider = name, "", ""
        self.heard_s = -math.inf
        self._link = link
        self._job: tuple[str, Future[Finding]] | None = None
        self._is_free = False
        self._vouched_s = self._sent_s = self._rests_until_s = -math.inf

    def is_up(self, now_s: float) -> bool:
        return now_s - self.heard_s <= PATIENCE_S

    def is_ready(self, now_s: float) -> bool:
        return self._is_free and self.is_up(now_s) and now_s >= self._rests_until_s

    def submit(self, task: Task, now_s: float) -> Future[Finding]:
        job = Job(
            worker=self.name,
            id=secrets.token_hex(8),
            class_ids=task.class_ids,
            hurried=task.hurried,
            tail=task.jpeg,
        )
        finding: Future[Finding] = Future()
        self._job, self._is_free = (job.id, finding), False
        self._sent_s = self._vouched_s = now_s
        if not self._link.publish(job):
            self._give_up("it cannot be reached", now_s)
        return finding

    def hear(self, status: WorkerStatus, at_s: float) -> None:
        if not self.is_up(at_s):
            log.info("the worker %r detects with %r", self.name, status.detector)
        self.detector, self.provider, self.heard_s = status.detector, status.provider, at_s
        if self._job is None:
            self._is_free = status.job is None
        elif status.job == self._job[0]:
            self._vouched_s = at_s

    def finish(self, done: JobDone, at_s: float) -> None:
        if self._job is None or done.id != self._job[0]:
            return
        if done.finding.failure == "detector failed":
            self._give_up(f"its detector failed: {done.finding.cause!r}", at_s)
        else:
            self._job[1].set_result(done.finding)
            self._job, self._is_free, self.heard_s = None, True, at_s

    def check(self, now_s: float) -> None:
        if now_s - self._vouched_s > PATIENCE_S:
            self._give_up("it has gone silent", now_s)
        elif now_s - self._sent_s > LONGEST_JOB_S:
            self._give_up("it takes too long", now_s)

    def _give_up(self, cause: str, now_s: float) -> None:
        if self._job:
            self._job[1].set_exception(WorkerLostError(cause))
            self._job, self._rests_until_s = None, now_s + REST_S


Worker = LocalWorker | RemoteWorker
