"""Telling systemd that a daemon has started, and that its work loop still turns."""

import math
import os
import socket
import time
from contextlib import suppress

FEEDING_GAP_S = 1.0


class Watchdog:
    """Feed it from the loop that does the work. Outside systemd it does nothing."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child or library can speak for the daemon.
        path = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = f"\0{path[1:]}" if path.startswith("@") else path
        self._fed_s = -math.inf

    @property
    def hungry(self) -> bool:
        return bool(self._address) and time.monotonic() - self._fed_s >= FEEDING_GAP_S

    def feed(self, state: str = "") -> None:
        """The first feeding also ends the service's start. `systemctl status` shows `state`."""
        if not self.hungry:
            return
        news = f"READY=1\nWATCHDOG=1\nSTATUS={' '.join(state.split())[:500]}"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(BlockingIOError):
            line.sendto(news.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)
            self._fed_s = time.monotonic()
