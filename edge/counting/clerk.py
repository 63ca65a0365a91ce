"""A part whose work waits for the disk, and so is done off the loop that answers keyframes."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from common.link import Link
from common.parts import Part, contained

log = logging.getLogger(__name__)

CHORES_EVERY_S = 0.25
MAX_JOBS = 512  # two messages from each of the most cameras that can join


class Clerk(Part):
    """Messages wait in a queue. One that finds it full is dropped, and its sender repeats it.

    A repeat takes the place of the message that waits, or a slow disk would get ever more work.
    """

    def __init__(self, link: Link) -> None:
        self.link = link
        self._jobs: dict[Hashable, Callable[[], None]] = {}  # oldest first
        self._jobs_changed = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)

    def later(
        self, handle: Callable[[Any, float], None], *same: str
    ) -> Callable[[Any, float], None]:
        """A handler that has the thread call `handle`, with the Unix time of the arrival.

        `same` names the fields by which a repeat is known.
        """

        def enqueue(message: Any, at_s: float) -> None:
            arrived_s = time.time() - (time.monotonic() - at_s)
            key = (handle, *(getattr(message, name) for name in same)) if same else object()
            with self._jobs_changed:
                if key in self._jobs or len(self._jobs) < MAX_JOBS:
                    self._jobs[key] = partial(handle, message, arrived_s)
                    self._jobs_changed.notify()
                    return
            self.link.dropped["store behind"] += 1
            log.warning("the store is behind, so a %s must come again", type(message).__name__)

        return enqueue

    def chores(self, now_s: float) -> None:
        """Called on the thread between messages, with the Unix time."""

    def tick(self, now_s: float) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        due_s = 0.0
        while not self._closing.is_set():
            with contained(self):
                if time.monotonic() >= due_s:
                    due_s = time.monotonic() + CHORES_EVERY_S
                    self.chores(time.time())
            with self._jobs_changed:
                if not self._jobs_changed.wait_for(lambda: self._jobs, due_s - time.monotonic()):
                    continue
                job = self._jobs.pop(next(iter(self._jobs)))
            with contained(self):
                job()
