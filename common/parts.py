"""A daemon is a short loop over a list of parts. A feature is a part, in a file of its own."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Generic, Self, TypeVar

from common.link import Link
from common.messages.codec import Message
from common.messages.status import HEARTBEAT_S

log = logging.getLogger(__name__)

# Each handler takes a message of its kind, and when it arrived on the monotonic clock.
Handlers = Mapping[type[Message], Callable[[Any, float], None]]


class Part:
    """Every call comes from the loop's thread and must return quickly. Override what you need."""

    def handlers(self) -> Handlers:
        return {}

    def tick(self, now_s: float) -> None:
        """Called on every turn of the loop, after the messages."""

    def report(self, now_s: float) -> dict[str, Any]:
        """This part's fields of the daemon's status."""
        return {}

    def close(self) -> None:
        """Called once, as the daemon stops."""


PartT = TypeVar("PartT", bound=Part)


class Daemon(Generic[PartT]):
    """What the camera's loop and the edge's have in common. Enter it, then `turn` for ever."""

    def __init__(self, link: Link, parts: Sequence[PartT]) -> None:
        self.link = link
        self.parts = parts
        self._handlers = [(part, part.handlers()) for part in parts]
        self._next_heartbeat_s = 0.0
        link.listen({kind for _, handlers in self._handlers for kind in handlers})

    def __enter__(self) -> Self:
        self.link.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        for part in self.parts:
            with contained(part):
                part.close()
        self.link.__exit__()

    def turn(self) -> None:
        """Wait briefly for work, do it, and publish what came of it."""
        raise NotImplementedError

    def status(self, fields: dict[str, Any]) -> Message:
        """The heartbeat, given what the parts report."""
        raise NotImplementedError

    def deliver(self, timeout_s: float = 0) -> None:
        for message, at_s in self.link.receive(timeout_s):
            for part, handlers in self._handlers:
                if handler := handlers.get(type(message)):
                    with contained(part):
                        handler(message, at_s)

    def tick(self, now_s: float) -> None:
        for part in self.parts:
            with contained(part):
                part.tick(now_s)
        if now_s >= self._next_heartbeat_s and self.link.connected:
            self._next_heartbeat_s = now_s + HEARTBEAT_S
            fields: dict[str, Any] = {"bad_messages": self.link.dropped["bad"]}
            for part in self.parts:
                with contained(part):
                    fields |= part.report(now_s)
            self.link.publish(self.status(fields))


@contextmanager
def contained(part: Part) -> Iterator[None]:
    """One part's failure, such as a write to a full disk, must not stop the others."""
    try:
        yield
    except Exception:
        log.exception("%s failed", type(part).__name__)
