"""The paper's local queue: frames that have arrived and wait for the camera."""

import threading
import time
from collections import deque

from common.frames import Frame

MAX_FRAMES = 8
MAX_AGE_S = 0.5


class LocalQueue:
    """First in, first out. Past either bound the oldest frame is dropped, and counted."""

    def __init__(self) -> None:
        self.dropped = 0
        self._frames: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._closed = False

    def __len__(self) -> int:
        return len(self._frames)

    def put(self, frame: Frame) -> None:
        with self._changed:
            if not self._closed:
                self._frames.append(frame)
                self._trim()
                self._changed.notify()

    def get(self, timeout_s: float) -> Frame | None:
        with self._changed:
            self._trim()
            self._changed.wait_for(lambda: self._frames or self._closed, timeout_s)
            return self._frames.popleft() if self._frames else None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._frames.clear()
            self._changed.notify_all()

    def _trim(self) -> None:
        oldest_s = time.monotonic() - MAX_AGE_S
        while self._frames and (len(self) > MAX_FRAMES or self._frames[0].time_s < oldest_s):
            self._frames.popleft()
            self.dropped += 1
