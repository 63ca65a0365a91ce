"""Entries that the edge has yet to confirm, of this session and of earlier ones."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import islice, takewhile
from typing import NamedTuple, Self

from common.messages.counting import MAX_ENTRIES, Boot, Entry, Fact
from common.messages.detection import Session

MAX_HELD = 50_000
RESEND_S = 1.0


class _Stamped(Entry):
    session: Session
    boot: Boot


class Held(NamedTuple):
    """An entry as one line of JSON, which takes a tenth of the memory."""

    session: str
    number: int
    line: bytes

    @classmethod
    def read(cls, line: bytes) -> Self:
        stamped = _Stamped.model_validate_json(line)
        return cls(stamped.session, stamped.number, line.rstrip() + b"\n")


class Batch(NamedTuple):
    session: str
    boot: str
    entries: tuple[Entry, ...]


class Outbox:
    """When full it turns new entries away, so what it holds has no holes."""

    def __init__(self, session: str, boot: str, earlier: Iterable[Held] = ()) -> None:
        self.held = deque(earlier)
        self.confirmed = 0  # this session's highest entry with a receipt
        self.lost = 0
        self._session, self._boot = session, boot
        self._number = 0
        self._resend_s = -math.inf

    def add(self, fact: Fact) -> Held | None:
        if len(self.held) >= MAX_HELD:
            self.lost += 1
            return None
        self._number += 1
        stamped = _Stamped(session=self._session, boot=self._boot, number=self._number, fact=fact)
        line = stamped.model_dump_json().encode() + b"\n"
        self.held.append(Held(self._session, self._number, line))
        return self.held[-1]

    def due(self, now_s: float) -> Batch | None:
        """The oldest entries, unless their last report may still get its receipt."""
        if not self.held or now_s < self._resend_s:
            return None
        self._resend_s, session = now_s + RESEND_S, self.held[0].session
        oldest = takewhile(lambda held: held.session == session, islice(self.held, MAX_ENTRIES))
        stamped = [_Stamped.model_validate_json(held.line) for held in oldest]
        entries = tuple(Entry(number=each.number, fact=each.fact) for each in stamped)
        return Batch(session, stamped[0].boot, entries)

    def confirm(self, session: str, through: int) -> int:
        """Forget what a receipt covers, and say how many entries that was."""
        before = len(self.held)
        while self.held and self.held[0].session == session and self.held[0].number <= through:
            number = self.held.popleft().number
            self.confirmed = number if session == self._session else 0
            self._resend_s = -math.inf
        return before - len(self.held)
