"""Live messages to browsers, at the pace of each browser.

A browser has at most one unacknowledged message on each channel. Meanwhile the newest waits and
those between are dropped, so a frozen browser holds up no other and costs a fixed amount of memory.
"""

import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

# A browser that has left a message unacknowledged for this long no longer counts as watching.
PATIENCE_S = 5.0

Send = Callable[[str, Any, Callable[[], None]], None]  # channel, message, on acknowledgement


@dataclass
class _Viewer:
    send: Send
    channels: frozenset[str] = frozenset()
    sent_s: dict[str, float] = field(default_factory=dict)  # of the unacknowledged messages
    waiting: dict[str, Any] = field(default_factory=dict)


class Viewers:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.dropped = 0
        self.on_subscribe: list[Callable[[], None]] = []
        self._clock = clock
        self._viewers: dict[str, _Viewer] = {}
        self._kept: dict[str, Any] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self._viewers)

    def join(self, viewer_id: str, send: Send) -> None:
        with self._lock:
            self._viewers[viewer_id] = _Viewer(send)

    def leave(self, viewer_id: str) -> None:
        with self._lock:
            self._viewers.pop(viewer_id, None)

    def subscribe(self, viewer_id: str, channels: Collection[str]) -> None:
        """Replace a viewer's channels."""
        with self._lock:
            if (viewer := self._viewers.get(viewer_id)) is None:
                return
            added = set(channels) - viewer.channels
            viewer.channels = frozenset(channels)
            for channel in added & self._kept.keys():
                self._offer(viewer, channel, self._kept[channel])
        for notify in self.on_subscribe:
            notify()

    def publish(self, channel: str, message: Any, *, keep: bool = False) -> None:
        """Send JSON values and bytes. With `keep`, later subscribers start with this message."""
        with self._lock:
            if keep:
                self._kept[channel] = message
            for viewer in list(self._viewers.values()):
                if channel in viewer.channels:
                    self._offer(viewer, channel, message)

    def withdraw(self, channel: str) -> None:
        """Drop the message that was kept for later subscribers."""
        with self._lock:
            self._kept.pop(channel, None)

    def watched(self, channel: str) -> bool:
        now_s = self._clock()
        with self._lock:
            return any(
                channel in viewer.channels
                and now_s - viewer.sent_s.get(channel, now_s) < PATIENCE_S
                for viewer in self._viewers.values()
            )

    def _offer(self, viewer: _Viewer, channel: str, message: Any) -> None:
        if channel in viewer.sent_s:
            self.dropped += channel in viewer.waiting
            viewer.waiting[channel] = message
        else:
            viewer.sent_s[channel] = self._clock()
            viewer.send(channel, message, partial(self._acknowledge, viewer, channel))

    def _acknowledge(self, viewer: _Viewer, channel: str) -> None:
        with self._lock:
            del viewer.sent_s[channel]
            message = viewer.waiting.pop(channel, None)
            if message is not None and channel in viewer.channels:
                self._offer(viewer, channel, message)
