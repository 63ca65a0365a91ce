"""DMVF: cameras agree on their paces among neighbours, with no edge (Lan et al.).

A period has these steps: buffers, opinions, and then as many rounds of scores as the graph is
wide. A peer owns no socket or clock. Every message that it returns goes to all its neighbours.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Self

from pydantic import Field

from common.boxes import Floats
from common.errors import TandemError
from common.messages.codec import Record
from common.pacing import HOLD_S, MAX_CAMERAS, PERIOD_S, Buffer, Pace, features_of
from common.similarity import stand_in

PATIENCE_S = 0.1  # for each step
_BUFFERS, _OPINIONS = 0, 1


class Score(Record):
    value: float = Field(ge=0, le=3)
    age_s: float = Field(0, ge=0)  # rather than a time, since clocks differ


class Gossip(Record):
    """One step's message: a buffer, or opinions, or scores."""

    camera: str
    step: int = Field(ge=0, le=MAX_CAMERAS + 1)
    buffer: Buffer | None = None
    scores: dict[str, Score] = Field(default_factory=dict, max_length=MAX_CAMERAS)


@dataclass(frozen=True)
class Shares:
    """The shares of the cameras that go slow and fast. The paper's are 1/6 and 1/2."""

    slow: float = 1 / 6
    fast: float = 2 / 3

    def __post_init__(self) -> None:
        if not (self.slow >= 0 and self.fast >= 0 and self.slow + self.fast <= 1 + 1e-9):
            raise TandemError("the slow and fast shares must not be negative or add up to over 1")

    def paces(self, scores: Mapping[str, float]) -> dict[str, Pace]:
        """The highest scores go slow and the lowest fast. Ties go by name."""
        count = len(scores)
        if count < 2:
            return dict.fromkeys(scores, Pace.NORMAL)
        slow = max(math.floor(count * self.slow + 1e-9), 1)
        fast = 1 if count == 2 else min(math.floor(count * self.fast + 1e-9), count - slow)
        paces = [Pace.SLOW] * slow + [Pace.NORMAL] * (count - slow - fast) + [Pace.FAST] * fast
        return dict(zip(sorted(scores, key=lambda n: (-scores[n], n)), paces, strict=False))


class Graph:
    """Who is whose neighbour. Every camera must be within reach of every other."""

    def __init__(self, cameras: Collection[str], links: Iterable[tuple[str, str]]) -> None:
        if not 0 < len(cameras) <= MAX_CAMERAS:
            raise TandemError(f"a group has from 1 to {MAX_CAMERAS} cameras, not {len(cameras)}")
        self.neighbours: dict[str, set[str]] = {camera: set() for camera in cameras}
        for first, second in links:
            if first == second or not {first, second} <= self.neighbours.keys():
                raise TandemError(f"{first} and {second} are not two cameras of the group")
            self.neighbours[first].add(second)
            self.neighbours[second].add(first)
        self.diameter = max(map(self._farthest, cameras))

    @classmethod
    def complete(cls, cameras: Collection[str]) -> Self:
        return cls(cameras, combinations(cameras, 2))

    def _farthest(self, camera: str) -> int:
        reached, hops = {camera}, 0
        while missing := self.neighbours.keys() - reached:
            further = {other for other in missing if self.neighbours[other] & reached}
            if not further:
                raise TandemError(f"no chain of neighbours links {camera} with {min(missing)}")
            reached, hops = reached | further, hops + 1
        return hops


def opinions(buffers: Mapping[str, Floats]) -> dict[str, float]:
    """How well each view of a neighbourhood stands in for the others."""
    seeing = {name: frames for name, frames in buffers.items() if len(frames)}
    return {
        name: sum(stand_in(seeing[other], frames) for other in seeing if other != name)
        / max(len(buffers) - 1, 1)
        for name, frames in buffers.items()
    }


def weighted_score(opinions_of_me: Mapping[str, float], graph: Graph) -> float:
    """The opinion of a camera with many neighbours counts for less."""
    weights = {name: 1 / max(len(graph.neighbours[name]), 1) for name in opinions_of_me}
    return sum(opinions_of_me[name] * weights[name] for name in weights) / sum(weights.values())


@dataclass(frozen=True)
class Reply:
    send: tuple[Gossip, ...] = ()
    pace: Pace | None = None  # given once a period, when its consensus ends


class Peer:
    """Call `begin` with each period's buffer, `receive` with each message, and `tick` between.

    A step ends when every neighbour has spoken, or after `PATIENCE_S`. It then uses the newest
    that each has said, so a lost message or a shifted clock costs freshness and nothing more.
    """

    def __init__(self, camera: str, graph: Graph, shares: Shares | None = None) -> None:
        if camera not in graph.neighbours:
            raise TandemError(f"{camera} is not in its own group")
        self.camera = camera
        self.paces: dict[str, Pace] = {}  # of the whole group, as last agreed
        self.timeouts = 0
        self.deadline_s = math.inf  # when `tick` next has something to do
        self._graph, self._shares = graph, shares or Shares()
        self._neighbours = sorted(graph.neighbours[camera])
        self._heard: dict[tuple[str, int], tuple[float, Gossip]] = {}
        self._last_heard_s: dict[str, float] = {}
        self._scores: dict[str, tuple[float, float]] = {}  # when each was made, and its value
        self._buffer = Buffer(camera=camera, pace=Pace.NORMAL)
        self._own_opinion = self._begun_s = 0.0
        self._step: int | None = None

    def begin(self, buffer: Buffer, now_s: float) -> Reply:
        """Start a period's consensus. One that is still running ends with what it has."""
        overdue = None if self._step is None else self._conclude(now_s)
        if not self.paces:
            self._last_heard_s = dict.fromkeys(self._neighbours, now_s)
        self._buffer, self._begun_s = buffer, now_s
        self._step, self.deadline_s = _BUFFERS, now_s + PATIENCE_S
        shown = Buffer(camera=self.camera, pace=buffer.pace, looks=buffer.sightings)
        first = Gossip(camera=self.camera, step=_BUFFERS, buffer=shown)
        reply = self.tick(now_s)
        send = (first, *reply.send) if self._neighbours else ()
        return Reply(send, reply.pace or overdue)

    def receive(self, message: Gossip, now_s: float) -> Reply:
        if message.camera in self._neighbours:
            self._heard[message.camera, message.step] = now_s, message
            self._last_heard_s[message.camera] = now_s
            if message.step > _OPINIONS:
                self._take_maximum(message.scores, now_s)
        return self.tick(now_s)

    def tick(self, now_s: float) -> Reply:
        send: list[Gossip] = []
        while self._step is not None:
            if not self._all_spoke(self._step, now_s):
                if now_s < self.deadline_s:
                    break
                self.timeouts += 1
            if self._step == _OPINIONS + self._graph.diameter:
                return Reply(tuple(send), self._conclude(now_s))
            self._step, self.deadline_s = self._step + 1, now_s + PATIENCE_S
            send.append(self._say(self._step, now_s))
        return Reply(tuple(send))

    def _all_spoke(self, step: int, now_s: float) -> bool:
        """Neighbours that have long been silent are not waited for."""
        return all(
            self._heard.get((name, step), (-math.inf,))[0] > self._begun_s - PERIOD_S / 2
            or now_s - self._last_heard_s[name] > HOLD_S
            for name in self._neighbours
        )

    def _newest(self, step: int, now_s: float) -> list[Gossip]:
        heard = [
            self._heard[key] for name in self._neighbours if (key := (name, step)) in self._heard
        ]
        return [message for time_s, message in heard if now_s - time_s <= HOLD_S]

    def _say(self, step: int, now_s: float) -> Gossip:
        if step == _OPINIONS:
            buffers = {each.camera: each.buffer for each in self._newest(_BUFFERS, now_s)}
            buffers[self.camera] = self._buffer
            found = opinions({n: features_of(b.sightings) for n, b in buffers.items() if b})
            self._own_opinion = found[self.camera]
            scores = {name: Score(value=round(value, 4)) for name, value in found.items()}
        else:
            if step == _OPINIONS + 1:
                self._scores[self.camera] = now_s, self._own_score(now_s)
            scores = {
                name: Score(value=value, age_s=round(max(now_s - made_s, 0), 3))
                for name, (made_s, value) in self._scores.items()
                if now_s - made_s <= HOLD_S
            }
        return Gossip(camera=self.camera, step=step, scores=scores)

    def _own_score(self, now_s: float) -> float:
        """The paper's score, plus 1 for seeing something and 1 for following it already."""
        if not self._buffer.sightings:
            return 0
        heard = {
            message.camera: min(message.scores[self.camera].value, 1)
            for message in self._newest(_OPINIONS, now_s)
            if self.camera in message.scores
        }
        score = weighted_score({**heard, self.camera: self._own_opinion}, self._graph)
        return round(score + 1 + (self._buffer.pace == Pace.SLOW), 4)

    def _take_maximum(self, scores: Mapping[str, Score], now_s: float) -> None:
        """Max consensus, in which a newer score counts as greater than any older one."""
        for name in scores.keys() & self._graph.neighbours.keys() - {self.camera}:
            offered = now_s - scores[name].age_s, scores[name].value
            self._scores[name] = max(self._scores.get(name, offered), offered)

    def _conclude(self, now_s: float) -> Pace:
        self._step, self.deadline_s = None, math.inf
        scores = {
            n: value for n, (made_s, value) in self._scores.items() if now_s - made_s <= HOLD_S
        }
        scores.setdefault(self.camera, 0)
        # While nobody sees anything, whoever does so first must be free to follow it.
        quiet = dict.fromkeys(scores, Pace.NORMAL)
        self.paces = self._shares.paces(scores) if any(scores.values()) else quiet
        return self.paces[self.camera]
