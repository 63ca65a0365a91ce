"""A group of cameras and their coordinator, run over recordings on a virtual clock."""

import heapq
import itertools
import math
import random
from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

import numpy as np

from appliance.fastforward.agent import Agent
from appliance.fastforward.dmvf import Gossip, Graph, Peer, Reply, Shares
from appliance.fastforward.pacer import Pacer, Turn
from common.boxes import Floats
from common.frames import Frame
from common.pacing import PERIOD_S, Buffer, Coordination, Pace
from edge.fastforward.learned import make_controller
from edge.fastforward.mffnet import Controller

DELAY_S = 0.01  # of every message


class View(Protocol):
    """One camera's recording. Frames are asked for in rising order."""

    @property
    def fps(self) -> float: ...
    @property
    def times_s(self) -> Floats: ...
    def frame(self, number: int) -> Frame | None: ...


@dataclass(frozen=True)
class Setup:
    coordination: Coordination = Coordination.MFFNET
    rest_s: float | None = None
    graph: Graph | None = None  # DMVF's; by default every camera is every other's neighbour
    shares: Shares = field(default_factory=Shares)
    loss: float = 0.0  # the share of messages that never arrive
    clock_error_s: float = 0.0  # each camera's clock is off by up to this much
    seed: int = 0


@dataclass
class Selection:
    """Frame numbers of one view. Each list is part of the one above it."""

    processed: "array[int]" = field(default_factory=lambda: array("q"))
    worth_keeping: "array[int]" = field(default_factory=lambda: array("q"))
    kept: "array[int]" = field(default_factory=lambda: array("q"))  # after pruning


class _Camera:
    def __init__(self, view: View, pacer: Pacer, clock_error_s: float) -> None:
        self.view, self.pacer, self.clock_error_s = view, pacer, clock_error_s
        self.selection = Selection()
        self.ended = False
        self._passed = 0  # frames

    def catch_up(self, now_s: float) -> None:
        """Play the recording until `now_s`, showing the pacer the frames that it wants."""
        times_s = self.view.times_s
        until = int(np.searchsorted(times_s, now_s))
        while not self.ended:
            due = int(np.searchsorted(times_s, self.pacer.due_s - self.clock_error_s))
            if (index := max(due, self._passed)) >= until:
                break
            if (frame := self.view.frame(index + 1)) is None:
                self.ended = True
                break
            look = self.pacer.look(replace(frame, time_s=frame.time_s + self.clock_error_s))
            self._passed = frame.number
            self.selection.processed.append(frame.number)
            if look.worth_keeping:
                self.selection.worth_keeping.append(frame.number)
        self._passed = max(self._passed, until)
        self.ended |= until == len(times_s)

    def close_period(self, now_s: float) -> Buffer:
        self.catch_up(now_s)
        buffer = self.pacer.close_period(now_s + self.clock_error_s)
        return buffer.model_copy(update={"earlier": None}) if self.ended else buffer

    def set_pace(self, pace: Pace, now_s: float) -> None:
        self.catch_up(now_s)
        self.pacer.set_pace(pace, now_s + self.clock_error_s)


class Group:
    def __init__(
        self,
        views: Mapping[str, View],
        agent: Agent,
        setup: Setup,
        controller: Controller | None = None,
    ) -> None:
        self.sent_bytes = 0  # of coordination, as JSON, with a copy for each receiver
        self._setup = setup
        self._coordination = setup.coordination if len(views) > 1 else Coordination.NONE
        self._controller = controller or make_controller(self._coordination)
        self._random = random.Random(setup.seed)
        self._cameras = {
            name: _Camera(
                view,
                Pacer(name, agent, view.fps, Turn.alone(f"{name} {setup.seed}", setup.rest_s)),
                self._random.uniform(-1, 1) * setup.clock_error_s,
            )
            for name, view in views.items()
        }
        self._graph = setup.graph or Graph.complete(list(views))
        self._peers = {name: Peer(name, self._graph, setup.shares) for name in views}
        self._agenda: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()
        self._now_s = 0.0

    def run(self, on_period: Callable[[float], None] = lambda _: None) -> dict[str, Selection]:
        """Play every view to its end. `on_period` is told the time after each decision."""
        self._share_turns()
        for name, camera in self._cameras.items():
            self._after(PERIOD_S - camera.clock_error_s % PERIOD_S, partial(self._close, name))
        period, closing = 1, 2
        while closing:
            # The controller decides just after the buffers are due.
            while self._agenda[0][0] <= period * PERIOD_S + 2 * DELAY_S:
                self._now_s, _, action = heapq.heappop(self._agenda)
                action()
            self._now_s = period * PERIOD_S + 2 * DELAY_S
            self._decide()
            on_period(self._now_s)
            self._share_turns()
            period += 1
            closing -= all(camera.ended for camera in self._cameras.values())
        return {name: camera.selection for name, camera in self._cameras.items()}

    def _share_turns(self) -> None:
        if self._coordination != Coordination.NONE:
            playing = [camera for camera in self._cameras.values() if not camera.ended]
            fps = max(camera.view.fps for camera in self._cameras.values())
            for place, camera in enumerate(playing):
                camera.pacer.turn = Turn.in_group(place, len(playing), self._setup.rest_s, fps)

    def _after(self, delay_s: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._agenda, (self._now_s + delay_s, next(self._order), action))

    def _send(self, payload: str, deliver: Callable[[], None]) -> None:
        self.sent_bytes += len(payload)
        if self._random.random() >= self._setup.loss:
            self._after(DELAY_S, deliver)

    def _close(self, name: str) -> None:
        self._after(PERIOD_S, partial(self._close, name))
        camera = self._cameras[name]
        buffer = camera.close_period(self._now_s)
        if self._coordination == Coordination.NONE:
            camera.selection.kept.extend(each.frame for each in buffer.looks if each.worth_keeping)
        elif self._coordination == Coordination.DMVF:
            self._controller.receive(buffer, self._now_s)  # only to be pruned
            self._act(name, self._peers[name].begin(buffer, self._now_s))
        else:
            deliver = partial(self._controller.receive, buffer, self._now_s + DELAY_S)
            self._send(buffer.model_dump_json(exclude_defaults=True), deliver)

    def _decide(self) -> None:
        decision = self._controller.decide(self._now_s)
        for name, looks in decision.kept.items():
            self._cameras[name].selection.kept.extend(look.frame for look in looks)
        if self._coordination != Coordination.DMVF:
            for name, pace in decision.paces.items():
                order = f'{{"camera":"{name}","pace":"{pace}"}}'
                self._send(order, partial(self._set_pace, name, pace))

    def _set_pace(self, name: str, pace: Pace) -> None:
        self._cameras[name].set_pace(pace, self._now_s)

    def _act(self, name: str, reply: Reply) -> None:
        for message in reply.send:
            payload = message.model_dump_json(exclude_defaults=True)
            for neighbour in sorted(self._graph.neighbours[name]):
                self._send(payload, partial(self._hear, neighbour, message))
        if reply.pace:
            self._set_pace(name, reply.pace)
        if reply.send and (deadline_s := self._peers[name].deadline_s) < math.inf:
            self._after(deadline_s - self._now_s + 1e-6, partial(self._wake, name))

    def _hear(self, name: str, message: Gossip) -> None:
        self._act(name, self._peers[name].receive(message, self._now_s))

    def _wake(self, name: str) -> None:
        self._act(name, self._peers[name].tick(self._now_s))
