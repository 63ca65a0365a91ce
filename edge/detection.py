"""From keyframes to answers: the queue, and the workers that it feeds."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from common.link import Link
from common.messages.boxes import pack_boxes
from common.messages.detection import Keyframe, KeyframeAnswer, Refusal
from common.parts import Handlers, Part
from common.recent import Recent
from common.topics import MAX_CAMERAS
from edge.queue import Dropped, FairQueue
from edge.workers import BadPictureError, Result, Worker

log = logging.getLogger(__name__)

Listener = Callable[[Keyframe, KeyframeAnswer], None]


@dataclass(frozen=True)
class _Job:
    keyframe: Keyframe
    waiting_s: float
    result: Future[Result]


class Detection(Part):
    """Every new keyframe gets one reply: its boxes, or the reason why there are none."""

    def __init__(
        self,
        link: Link,
        queue: FairQueue[Keyframe],
        workers: Sequence[Worker],
        listeners: Sequence[Listener] = (),
    ) -> None:
        self._link = link
        self._queue = queue
        self._workers = workers
        self._listeners = listeners
        self._jobs: dict[Worker, _Job] = {}
        self._newest_frame: dict[tuple[str, str], int] = {}  # by camera and session
        self._answered = 0
        self._bad_boxes = 0
        self._dropped: Counter[str] = Counter()
        self._detection_s = Recent()

    def handlers(self) -> Handlers:
        return {Keyframe: self._enqueue}

    def tick(self, now_s: float) -> None:
        for worker, job in list(self._jobs.items()):
            if job.result.done():
                del self._jobs[worker]
                self._finish(job, now_s)
        self._refuse_all(self._queue.expire(now_s), now_s)
        for worker in self._workers:
            if worker not in self._jobs and (waiting := self._queue.take()):
                result = worker.submit(waiting.item.tail)
                result.add_done_callback(lambda _: self._link.wake())
                self._jobs[worker] = _Job(waiting.item, now_s - waiting.since_s, result)

    def report(self, now_s: float) -> dict[str, Any]:
        detector = self._workers[0].detector
        return {
            "detector": detector.name,
            "provider": detector.provider,
            "queue_length": len(self._queue),
            "queue_capacity": self._queue.capacity,
            "answered": self._answered,
            "dropped": self._dropped,
            "bad_boxes": self._bad_boxes,
            "load": min(self._detection_s.per_second(now_s) / len(self._workers), 1),
            "detection_s": self._detection_s.mean(now_s),
        }

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _enqueue(self, keyframe: Keyframe, at_s: float) -> None:
        sender = keyframe.camera, keyframe.session
        if keyframe.frame <= self._newest_frame.get(sender, -1):
            self._dropped["repeated"] += 1
            return
        self._newest_frame[sender] = keyframe.frame
        if len(self._newest_frame) > 2 * MAX_CAMERAS:
            del self._newest_frame[next(iter(self._newest_frame))]
        self._refuse_all(self._queue.put(keyframe.camera, keyframe, at_s), at_s)

    def _finish(self, job: _Job, now_s: float) -> None:
        keyframe, error = job.keyframe, job.result.exception()
        if error is not None:
            cause: Refusal = (
                "bad picture" if isinstance(error, BadPictureError) else "detector failed"
            )
            log.error("no answer for %s (%s): %s", keyframe.camera, cause, error)
            self._refuse(keyframe, cause, job.waiting_s)
            return
        result = job.result.result()
        self._answered += 1
        self._bad_boxes += result.bad_boxes
        self._detection_s.add(result.detection_s, now_s)
        answer = self._reply(
            keyframe,
            boxes=pack_boxes(result.found.of_classes(keyframe.class_ids), result.size),
            sure_score=result.found.sure_score,
            waiting_s=job.waiting_s,
            detection_s=result.detection_s,
        )
        for listener in self._listeners:
            listener(keyframe, answer)

    def _refuse_all(self, drops: Iterable[Dropped[Keyframe]], now_s: float) -> None:
        for drop in drops:
            keyframe = drop.waiting.item
            log.warning("overloaded: dropped a keyframe of %s (%s)", keyframe.camera, drop.cause)
            self._refuse(keyframe, drop.cause, now_s - drop.waiting.since_s)

    def _refuse(self, keyframe: Keyframe, cause: Refusal, waiting_s: float) -> None:
        self._dropped[cause] += 1
        self._reply(keyframe, refusal=cause, waiting_s=waiting_s)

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
