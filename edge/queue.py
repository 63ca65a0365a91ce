"""The one queue of keyframes, for all cameras. It owns no clock and does no I/O."""

from collections import Counter, deque
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from common.topics import MAX_CAMERAS

Item = TypeVar("Item")


@dataclass(frozen=True)
class Waiting(Generic[Item]):
    camera: str
    item: Item
    since_s: float


@dataclass(frozen=True)
class Dropped(Generic[Item]):
    waiting: Waiting[Item]
    cause: Literal["queue full", "too old"]


class FairQueue(Generic[Item]):
    """Serves the camera that has gone longest unserved, so a busy one cannot starve the rest.

    Each item leaves exactly once: from `take`, or as a drop from `put` or `expire`.
    """

    def __init__(self, capacity: int = 32, longest_wait_s: float = 2.0) -> None:
        self.capacity = capacity
        self.longest_wait_s = longest_wait_s
        self._lanes: dict[str, deque[Waiting[Item]]] = {}
        self._last_turn: Counter[str] = Counter()
        self._turns = 0

    def __len__(self) -> int:
        return sum(map(len, self._lanes.values()))

    def put(self, camera: str, item: Item, now_s: float) -> list[Dropped[Item]]:
        """When full, the camera with most waiting loses its oldest; of equals, the last served."""
        dropped = self.expire(now_s)
        self._lanes.setdefault(camera, deque()).append(Waiting(camera, item, now_s))
        if len(self) > self.capacity:
            loser = max(
                reversed(self._lanes),
                key=lambda name: (len(self._lanes[name]), self._last_turn[name]),
            )
            dropped.append(Dropped(self._pop(loser), "queue full"))
        return dropped

    def expire(self, now_s: float) -> list[Dropped[Item]]:
        """Drop what has waited too long to be of use. Call it before `take`."""
        dropped = []
        for camera, lane in list(self._lanes.items()):
            while lane and now_s - lane[0].since_s > self.longest_wait_s:
                dropped.append(Dropped(self._pop(camera), "too old"))
        return dropped

    def take(self) -> Waiting[Item] | None:
        if not self._lanes:
            return None
        camera = min(self._lanes, key=self._last_turn.__getitem__)
        self._turns += 1
        self._last_turn[camera] = self._turns
        if len(self._last_turn) > MAX_CAMERAS:
            del self._last_turn[min(self._last_turn, key=self._last_turn.__getitem__)]
        return self._pop(camera)

    def _pop(self, camera: str) -> Waiting[Item]:
        waiting = self._lanes[camera].popleft()
        if not self._lanes[camera]:
            del self._lanes[camera]
        return waiting
