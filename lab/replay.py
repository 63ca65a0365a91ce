"""Cameras and one edge on a virtual clock: the delay model of LTED-Ada, equations 5 to 12."""

import heapq
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import count
from typing import NamedTuple

from appliance.core import Answer, Camera, Outcome, Step
from common.boxes import Detections, Tracks
from common.frames import Frame
from edge.queue import Dropped, FairQueue, Waiting

# Moments this close count as one, so that rounding cannot make an answer a frame late.
_TICKS_PER_S = 1e6


@dataclass(frozen=True)
class Delays:
    """How long things take on the virtual clock."""

    tracking_s: float = 0
    uplink_s: float = 0
    detection_s: float | None = None  # None: as long as it really took
    downlink_s: float = 0
    queue_news_s: float = 0  # how often cameras hear the queue's length, besides in answers
    workers: float = 1  # keyframes in detection at once; with `math.inf` none ever queues

    @classmethod
    def fixed(cls, round_trip_s: float) -> "Delays":
        """Latency alone: keyframes may overlap, and none queues."""
        return cls(detection_s=0, downlink_s=round_trip_s, workers=math.inf)


@dataclass(frozen=True)
class Detected:
    """A keyframe's detections, and what they really cost."""

    detections: Detections
    uplink_bytes: int = 0
    detection_s: float = 0


@dataclass(frozen=True)
class Feed:
    """A camera, its frames, and what the edge would find in each."""

    camera: Camera
    frames: Iterable[Frame]
    detect: Callable[[Frame], Detected]


@dataclass(frozen=True)
class Handled:
    """A frame is done. A blocking camera's keyframe is done once it has been answered."""

    feed: int
    frame: Frame
    step: Step
    tracks: Tracks | None
    done_s: float
    handling_s: float  # on the camera
    waiting_s: float  # in the local queue
    core_s: float  # real time spent in the core, on this frame and on answers since the last


@dataclass(frozen=True)
class Answered:
    """A keyframe is back. Its handling and waiting add to those of its `Handled`."""

    feed: int
    frame: int
    detected: Detected
    outcome: Outcome | None  # None if the edge dropped it
    handling_s: float  # uplink, detection and downlink
    waiting_s: float  # in the edge's queue


def replay(
    feeds: Sequence[Feed],
    delays: Delays,
    queue: "FairQueue[Request] | None" = None,
    stopwatch: Callable[[], float] = time.perf_counter,
) -> Iterator[Handled | Answered]:
    """Yield what happens, in order. A change to a camera between items acts on its next frame.

    The queue is the live edge's, with its bounds, unless another is given.
    `stopwatch` times the core.
    """
    return _Replay(feeds, delays, FairQueue() if queue is None else queue, stopwatch).run()


class _Turn(IntEnum):
    """The order of things that fall on one moment."""

    NETWORK = 0
    FINISH = 1
    START = 2


@dataclass
class _Runner:
    index: int
    feed: Feed
    frames: Iterator[Frame]
    previous_s: float = -math.inf
    heard_s: float = -math.inf
    core_s: float = 0
    blocked_on: Callable[[], Handled] | None = None


@dataclass(frozen=True)
class Request:
    runner: _Runner
    frame: int
    detected: Detected


class _Event(NamedTuple):
    tick: int
    turn: _Turn
    sequence: int  # unique, so the fields after it are never compared
    at_s: float
    action: Callable[[], Handled | Answered | None]


class _Replay:
    def __init__(
        self,
        feeds: Sequence[Feed],
        delays: Delays,
        queue: FairQueue[Request],
        stopwatch: Callable[[], float],
    ) -> None:
        self._stopwatch = stopwatch
        self._delays = delays
        self._queue = queue
        self._events: list[_Event] = []
        self._sequence = count()
        self._now_s = 0.0
        self._busy = 0
        self._runners = [_Runner(i, feed, iter(feed.frames)) for i, feed in enumerate(feeds)]

    def run(self) -> Iterator[Handled | Answered]:
        for runner in self._runners:
            self._take_next_frame(runner)
        while self._events:
            event = heapq.heappop(self._events)
            self._now_s = event.at_s
            if happened := event.action():
                yield happened

    def _after(
        self, delay_s: float, turn: _Turn, action: Callable[[], Handled | Answered | None]
    ) -> None:
        at_s = self._now_s + delay_s
        event = _Event(round(at_s * _TICKS_PER_S), turn, next(self._sequence), at_s, action)
        heapq.heappush(self._events, event)

    def _take_next_frame(self, runner: _Runner) -> None:
        if frame := next(runner.frames, None):
            early_s = max(frame.time_s - self._now_s, 0)
            self._after(early_s, _Turn.START, partial(self._start, runner, frame))

    def _start(self, runner: _Runner, frame: Frame) -> None:
        camera = runner.feed.camera
        # Frames are read only when their turn comes, so the backlog is reckoned from the rate.
        queued = int((self._now_s - frame.time_s) / (frame.time_s - runner.previous_s) + 1e-6)
        runner.previous_s = frame.time_s
        if self._now_s - runner.heard_s >= self._delays.queue_news_s:
            camera.edge_queue, runner.heard_s = len(self._queue), self._now_s
        began_s = self._stopwatch()
        step = camera.step(frame, self._now_s, queued)
        runner.core_s += self._stopwatch() - began_s

        if step.keyframe:
            request = Request(runner, frame.number, runner.feed.detect(frame))
            camera.sent(request.detected.uplink_bytes)
            self._after(self._delays.uplink_s, _Turn.NETWORK, partial(self._arrive, request))
        finish = partial(self._finish, runner, frame, step)
        if step.keyframe and camera.blocking:
            runner.blocked_on = partial(finish, 0.0)
        else:
            tracking_s = self._delays.tracking_s
            self._after(tracking_s, _Turn.FINISH, partial(finish, tracking_s))

    def _finish(self, runner: _Runner, frame: Frame, step: Step, handling_s: float) -> Handled:
        tracks = runner.feed.camera.tracks(self._now_s)
        core_s, runner.core_s = runner.core_s, 0
        self._after(0, _Turn.START, partial(self._take_next_frame, runner))
        return Handled(
            runner.index, frame, step, tracks, self._now_s, handling_s, step.waiting_s, core_s
        )

    def _arrive(self, request: Request) -> None:
        self._refuse(self._queue.put(str(request.runner.index), request, self._now_s))
        self._serve()

    def _serve(self) -> None:
        self._refuse(self._queue.expire(self._now_s))
        while self._busy < self._delays.workers and (waiting := self._queue.take()):
            self._busy += 1
            detection_s = self._delays.detection_s
            if detection_s is None:
                detection_s = waiting.item.detected.detection_s
            self._reply(waiting, waiting.item.detected.detections, detection_s)
            self._after(detection_s, _Turn.NETWORK, self._free_worker)

    def _free_worker(self) -> None:
        self._busy -= 1
        self._serve()

    def _refuse(self, drops: Iterable[Dropped[Request]]) -> None:
        for dropped in drops:
            self._reply(dropped.waiting, None, 0)

    def _reply(
        self, waiting: Waiting[Request], found: Detections | None, detection_s: float
    ) -> None:
        waiting_s = self._now_s - waiting.since_s
        answer = Answer(waiting.item.frame, found, detection_s, waiting_s, len(self._queue))
        deliver = partial(self._deliver, waiting.item, answer)
        self._after(detection_s + self._delays.downlink_s, _Turn.NETWORK, deliver)

    def _deliver(self, request: Request, answer: Answer) -> Answered:
        runner = request.runner
        began_s = self._stopwatch()
        outcome = runner.feed.camera.receive(answer, self._now_s)
        runner.core_s += self._stopwatch() - began_s
        if runner.blocked_on:
            self._after(0, _Turn.FINISH, runner.blocked_on)
            runner.blocked_on = None
        handling_s = self._delays.uplink_s + answer.detection_s + self._delays.downlink_s
        return Answered(
            runner.index, request.frame, request.detected, outcome, handling_s, answer.waiting_s
        )
