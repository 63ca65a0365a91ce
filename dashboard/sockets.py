"""The Socket.IO end of the live channels. A socket lives no longer than its sign-in."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, request
from flask_socketio import SocketIO
from pydantic import Field, TypeAdapter, ValidationError
from werkzeug.exceptions import HTTPException, ServiceUnavailable, Unauthorized
from werkzeug.wrappers import Request

from common.topics import MAX_CAMERAS
from dashboard import guards
from dashboard.site import Site

MAX_SOCKETS = 64  # each holds one of the server's threads
MAX_INCOMING_BYTES = 256 * 1024
RECHECK_S = 2.0
PING_S, PONG_S = 5, 10

Channels = TypeAdapter[list[str]](Annotated[list[str], Field(max_length=4 * MAX_CAMERAS)])


class Sockets:
    def __init__(self, app: Flask, site: Site) -> None:
        self._site = site
        self._requests: dict[str, Request] = {}
        self._io: Any = SocketIO(  # type: ignore[call-arg]  # its stubs lack `transports`
            app,
            async_mode="threading",
            transports=["websocket"],
            async_handlers=False,  # in order, and with no thread for each event
            cors_allowed_origins=[],  # turns its own check off, for `guards.check_origin`
            max_http_buffer_size=MAX_INCOMING_BYTES,
            manage_session=False,
            ping_interval=PING_S,
            ping_timeout=PONG_S,
        )
        self._io.on_event("connect", self._connect)
        self._io.on_event("disconnect", self._disconnect)
        self._io.on_event("subscribe", self._subscribe)
        self._inner = app.wsgi_app
        app.wsgi_app = self._guard  # type: ignore[method-assign]
        site.every(RECHECK_S, self._drop_signed_out)

    def _guard(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Socket.IO sits in front of Flask's checks. Refuse before a socket takes a thread."""
        asking = Request(environ, populate_request=False)
        if asking.path.startswith("/socket.io"):
            try:
                guards.check_host(asking, self._site.settings)
                guards.check_origin(asking)
                if self._site.gate.identify(asking) is None:
                    raise Unauthorized
                if len(self._io.server.eio.sockets) >= MAX_SOCKETS:
                    raise ServiceUnavailable(f"{MAX_SOCKETS} pages are open already")
            except HTTPException as refusal:
                return refusal(environ, start_response)
            # Socket.IO forgets a silent browser, but would leave its threads reading for ever.
            environ["gunicorn.socket"].settimeout(PING_S + PONG_S)
        return self._inner(environ, start_response)

    def _connect(self, _: object = None) -> None:
        viewer_id = _viewer_id()

        def send(channel: str, message: Any, acknowledge: Callable[[], None]) -> None:
            self._io.server.emit(
                "message", (channel, message), to=viewer_id, callback=lambda *_: acknowledge()
            )

        self._requests[viewer_id] = Request(request.environ, populate_request=False)
        self._site.viewers.join(viewer_id, send)

    def _disconnect(self, _: object = None) -> None:
        self._requests.pop(_viewer_id(), None)
        self._site.viewers.leave(_viewer_id())

    def _subscribe(self, channels: object) -> None:
        try:
            self._site.viewers.subscribe(_viewer_id(), Channels.validate_python(channels))
        except ValidationError:
            self._io.server.disconnect(_viewer_id())

    def _drop_signed_out(self) -> None:
        for viewer_id, opened_with in list(self._requests.items()):
            if self._site.gate.identify(opened_with) is None:
                self._io.server.disconnect(viewer_id)


def _viewer_id() -> str:
    viewer_id: str = request.sid  # type: ignore[attr-defined]
    return viewer_id
