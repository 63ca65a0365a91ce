"""Simulated cameras that load a real edge over MQTT, and time its answers."""

import heapq
import itertools
import math
import random
import selectors
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from socket import socket
from typing import NamedTuple, cast

from paho.mqtt.client import Client, MQTTMessage

from common.boxes import Detections, Image
from common.classes import DEFAULT_CLASSES, class_ids
from common.controls import Controls
from common.errors import TandemError
from common.interpreter import tune_for_latency
from common.link import new_client
from common.messages.codec import Message
from common.messages.counting import SCENE_EVERY_S, Entry, EventEnd, EventStart, Report, Scene
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import HEARTBEAT_S, STRIP_FRAMES, TRACKED, CameraStatus, EdgeStatus
from common.messages.viewing import LEASE_S, Preview, Watch
from common.settings import BrokerSettings
from common.topics import Topic

WARM_UP_S = 5.0  # the cameras join, which writes to the store
DRAIN_S = 3.0  # for the last answers
EVENT_EVERY_S = 10.0
PREVIEW_FPS = 10


class Footage(NamedTuple):
    keyframes: Sequence[bytes]
    previews: Sequence[bytes]


class ReplayedDetector:
    """Gives a real detector's answers again, in turn, and takes no time."""

    name, provider = "replayed", "none"

    def __init__(self, answers: Sequence[Detections]) -> None:
        self._answers, self._calls = answers, 0

    def detect(self, image: Image, hurried: bool = False) -> Detections:
        self._calls += 1
        return self._answers[self._calls % len(self._answers)]


@dataclass
class Trip:
    """A keyframe that is refused, lost or never sent takes for ever."""

    sent_s: float
    round_trip_s: float = math.inf
    detection_s: float = 0


class SimulatedCamera:
    """Says what a camera says, on a connection of its own, but decodes and tracks nothing.

    It has no thread. A hundred would take the cores from the edge that they are there to time.
    """

    def __init__(self, broker: BrokerSettings, name: str, footage: Footage) -> None:
        paths = [(kind.topic.path(name), 0) for kind in (KeyframeAnswer, Watch, EdgeStatus)]
        self.client: Client = new_client(broker, lambda: self.client.subscribe(paths))
        self.client.message_callback_add(Topic.ANSWER.path(name), self._hear_answer)
        self.client.message_callback_add(Topic.WATCH.path(name), self._hear_watch)
        self.trips: list[Trip] = []
        self._name, self._footage = name, footage
        self._session = f"{time.time_ns():x}"
        self._lease_ends_s = -math.inf
        self._previews, self._events = itertools.count(), itertools.count()

    def send_keyframe(self) -> None:
        frame, jpegs = len(self.trips), self._footage.keyframes
        self.trips.append(Trip(time.monotonic()))
        keyframe = Keyframe(
            camera=self._name,
            session=self._session,
            frame=frame,
            class_ids=class_ids(DEFAULT_CLASSES),
            tail=jpegs[frame % len(jpegs)],
        )
        self._send(keyframe)

    def send_status(self) -> None:
        status = CameraStatus(
            camera=self._name,
            session=self._session,
            controls=Controls(),
            keyframes=len(self.trips),
            objects=1,
            decisions=TRACKED * STRIP_FRAMES,
        )
        self._send(status)

    def send_scene(self) -> None:
        scene = Scene(camera=self._name, session=self._session, objects={"car": 1}, quality="good")
        self._send(scene)

    def send_event(self) -> None:
        event, now_s = next(self._events), time.monotonic()
        start = EventStart(event=event, at_s=now_s - 1, class_name="car", score=1)
        end = EventEnd(event=event, at_s=now_s, class_name="car", score=1)
        report = Report(
            camera=self._name,
            session=self._session,
            boot=self._session,
            sent_boot=self._session,
            sent_s=now_s,
            entries=(
                Entry(number=2 * event + 1, fact=start),
                Entry(number=2 * event + 2, fact=end),
            ),
        )
        self._send(report)

    def send_preview(self) -> None:
        if time.monotonic() < self._lease_ends_s:
            frame, jpegs = next(self._previews), self._footage.previews
            jpeg = jpegs[frame % len(jpegs)]
            self._send(Preview(camera=self._name, frame=frame, boxes=(), tail=jpeg))

    def _send(self, message: Message) -> None:
        self.client.publish(message.path, message.encode(), message.topic.qos)

    def _hear_answer(self, _: Client, __: object, raw: MQTTMessage) -> None:
        at_s, answer = time.monotonic(), KeyframeAnswer.decode(raw.topic, bytes(raw.payload))
        if not answer.refusal:
            trip = self.trips[answer.frame]
            trip.round_trip_s, trip.detection_s = at_s - trip.sent_s, answer.detection_s

    def _hear_watch(self, *_: object) -> None:
        self._lease_ends_s = time.monotonic() + LEASE_S


def simulate(broker: BrokerSettings, count: int, footage: Footage, seconds: float) -> list[Trip]:
    """Each camera sends a keyframe at a random moment of every second, whatever the edge says."""
    rng = random.Random(0)
    cameras = [SimulatedCamera(broker, f"Camera {number:03}", footage) for number in range(count)]
    span_s = WARM_UP_S + seconds
    plans = []
    for camera in cameras:
        moments = [second + rng.random() for second in range(math.ceil(span_s))]
        plans.append(zip(moments, itertools.repeat(camera.send_keyframe)))
        periods: dict[Callable[[], None], float] = {
            camera.send_status: HEARTBEAT_S,
            camera.send_scene: SCENE_EVERY_S,
            camera.send_event: EVENT_EVERY_S,
        }
        for send, period_s in periods.items():
            times = itertools.count(rng.random() * period_s, period_s)
            plans.append(zip(times, itertools.repeat(send)))
        # All on one beat: few cameras are watched, so most of these steps do nothing.
        beats = itertools.count(0, 1 / PREVIEW_FPS)
        plans.append(zip(beats, itertools.repeat(camera.send_preview)))

    with ExitStack() as connections:
        selector = connections.enter_context(selectors.DefaultSelector())
        for client in (camera.client for camera in cameras):
            client.connect(broker.host, broker.port)
            connections.callback(client.disconnect)
            selector.register(cast(socket, client.socket()), selectors.EVENT_READ, client)
        tune_for_latency()  # as a camera does
        start_s = time.monotonic()
        for due_s, send in heapq.merge(*plans, key=lambda step: step[0]):
            if due_s > span_s + DRAIN_S:
                break
            _listen(selector, start_s + due_s)
            send()
    trips = (trip for camera in cameras for trip in camera.trips)
    return [trip for trip in trips if trip.sent_s >= start_s + WARM_UP_S]


def _listen(selector: selectors.BaseSelector, until_s: float) -> None:
    while ready := selector.select(until_s - time.monotonic()):
        for key, _ in ready:
            if key.data.loop_read() or key.data.loop_write():
                raise TandemError("the broker dropped a simulated camera")


def percentile(values: Sequence[float], share: float) -> float:
    """By nearest rank, so an infinite value stays one."""
    return sorted(values)[math.ceil(share * len(values)) - 1]
