"""The server's end of HTTPS."""

import select
import ssl
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

PATIENCE_S = 15.0


def server_context(certificate: Path) -> ssl.SSLContext:
    """Made for each connection, so a renewed certificate is served at once."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    context.num_tickets = 0  # no later context could resume them
    context.sslsocket_class = _Connection
    return context


class _Connection(ssl.SSLSocket):
    """Never waits for ever, and lets one thread read while another writes.

    gunicorn sets no timeout, so each client that fell silent in mid-request would keep a thread.
    A WebSocket has a reading and a writing thread, which OpenSSL does not allow at the same time.
    """

    @cached_property
    def _turn(self) -> "threading.Lock":
        return threading.Lock()

    def settimeout(self, timeout_s: float | None, /) -> None:
        super().settimeout(PATIENCE_S if timeout_s is None else timeout_s)

    def setblocking(self, blocking: bool, /) -> None:
        self.settimeout(None if blocking else 0)

    def recv(self, buflen: int = 1024, flags: int = 0) -> bytes:
        if (timeout_s := self.gettimeout()) and not self.pending() and self.fileno() >= 0:
            arrival = select.poll()  # waited for out of turn, or nothing could be sent meanwhile
            arrival.register(self, select.POLLIN)
            if not arrival.poll(timeout_s * 1000):
                raise TimeoutError
        with self._turn:
            return super().recv(buflen, flags)

    def send(self, data: Any, flags: int = 0) -> int:
        with self._turn:
            return super().send(data, flags)
