"""An MQTT broker inside this process, so that the demo needs nothing installed."""

import asyncio
import secrets
import socket
import threading
from dataclasses import dataclass

from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session
from pydantic import SecretStr

from common.settings import BrokerSettings


class OnePassword(BaseAuthPlugin):  # type: ignore[misc]
    """Loopback is open to every user of the machine. The password keeps the others out."""

    @dataclass
    class Config:
        password: str

    async def authenticate(self, *, session: Session) -> bool:
        offered: str = session.password or ""
        return secrets.compare_digest(offered.encode(), self.config.password.encode())


def start_broker() -> BrokerSettings:
    """Serve on a free port for as long as this process lives, and say how to get in."""
    listener = socket.create_server(("127.0.0.1", 0))
    host, port = listener.getsockname()
    password = secrets.token_urlsafe()
    threading.Thread(
        target=asyncio.run, args=[_serve(listener, password)], name="broker", daemon=True
    ).start()
    return BrokerSettings(host=host, port=port, username="demo", password=SecretStr(password))


async def _serve(listener: socket.socket, password: str) -> None:
    broker = Broker(
        {
            "listeners": {"default": {"type": "external"}},
            "plugins": {f"{__name__}.{OnePassword.__name__}": {"password": password}},
        }
    )
    await broker.start()

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # asyncio turns Nagle's algorithm off only on sockets that it made itself.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await broker.stream_connected(reader, writer, "default")

    server = await asyncio.start_server(accept, sock=listener)
    await server.serve_forever()
