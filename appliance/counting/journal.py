"""The outbox's copy on the SD card: numbered files that are only appended to, and deleted.

An entry is written at once, which outlasts a killed process. It is synced, which outlasts a power
cut, only if the edge is slow to confirm it. So a healthy camera hardly wears its card.
"""

import logging
import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from appliance.counting.outbox import Held
from common.allowance import Allowance
from common.files import sync

log = logging.getLogger(__name__)

FILE_ENTRIES = 256
SYNC_AFTER_S = 1.0
SYNCS_PER_S, SYNC_BURST = 1 / 10, 60
RETRY_S = 10.0


@dataclass
class _File:
    path: Path
    entries: int = 0
    unconfirmed: int = 0


class Journal:
    """It holds the outbox's entries in the same order. With the disk full they wait in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: deque[_File] = deque()
        self._open: _File | None = None
        self._last_number = 0
        self._unwritten: deque[Held] = deque()
        self._unsynced: set[Path] = set()
        self._sync_s, self._retry_s = math.inf, -math.inf
        self._syncs = Allowance(SYNCS_PER_S, SYNC_BURST)
        self._thread = ThreadPoolExecutor(1, "journal")  # a card can take seconds to sync
        self._syncing: Future[None] | None = None

    def recover(self) -> list[Held]:
        """What earlier sessions left, without lines that were torn or written twice."""
        found: list[Held] = []
        highest: dict[str, int] = {}
        for path in sorted(self._folder.glob(f"outbox-{'[0-9]' * 12}.jsonl")):
            self._last_number = int(path.stem.removeprefix("outbox-"))
            self._files.append(file := _File(path))
            for line in path.read_bytes().splitlines():
                with suppress(ValidationError):
                    held = Held.read(line)
                    if held.number > highest.get(held.session, 0):
                        highest[held.session] = held.number
                        found.append(held)
                        file.unconfirmed += 1
        self.confirm(0)
        return found

    def add(self, held: Held) -> None:
        self._unwritten.append(held)

    def confirm(self, entries: int) -> None:
        """The oldest so many are safe on the edge."""
        for file in list(self._files):
            taken = min(entries, file.unconfirmed)
            entries, file.unconfirmed = entries - taken, file.unconfirmed - taken
            if not file.unconfirmed and file is not self._open:
                self._files.remove(file)
                with suppress(OSError):  # if it stays, the edge will know its entries again
                    file.path.unlink()
        for _ in range(entries):
            self._unwritten.popleft()
        if not any(file.unconfirmed for file in self._files):
            self._unsynced, self._sync_s = set(), math.inf

    def flush(self, now_s: float) -> None:
        """Write what was added, and sync what is overdue."""
        if now_s >= self._retry_s:
            self._write(now_s)
        idle = self._syncing is None or self._syncing.done()
        if now_s >= self._sync_s and idle and self._syncs.take(now_s):
            self._start_sync()

    def close(self) -> None:
        self._write(0)
        self._open = None
        self.confirm(0)
        self._start_sync()
        self._thread.shutdown()

    def _write(self, now_s: float) -> None:
        while self._unwritten:
            if not self._open or self._open.entries >= FILE_ENTRIES:
                self._last_number += 1
                self._open = _File(self._folder / f"outbox-{self._last_number:012}.jsonl")
                self._files.append(self._open)
            file = self._open
            try:
                with file.path.open("ab") as stream:
                    stream.write(self._unwritten[0].line)
            except OSError as error:
                log.error("counts are held in memory only: %s", error)
                self._open, self._retry_s = None, now_s + RETRY_S  # its last line may be torn
                self.confirm(0)
                return
            self._unwritten.popleft()
            file.entries, file.unconfirmed = file.entries + 1, file.unconfirmed + 1
            self._unsynced.add(file.path)
            self._sync_s = min(self._sync_s, now_s + SYNC_AFTER_S)

    def _start_sync(self) -> None:
        self._syncing = self._thread.submit(_sync, [*sorted(self._unsynced), self._folder])
        self._unsynced, self._sync_s = set(), math.inf


def _sync(paths: list[Path]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):  # confirmed meanwhile
            sync(path)
