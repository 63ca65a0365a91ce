"""The connection to the broker: messages in and out, with a bound on both."""

import logging
import secrets
import socket
import ssl
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from common import discovery
from common.errors import TandemError
from common.messages.codec import BadMessageError, Message
from common.pinning import fingerprint, trusting
from common.settings import BrokerSettings
from common.topics import Topic

log = logging.getLogger(__name__)

KEEPALIVE_S = 10
LONGEST_RETRY_S = 2
INBOX_MESSAGES = 1024
INBOX_BYTES = 32 * 2**20


class Received(NamedTuple):
    message: Message
    at_s: float  # on the monotonic clock


class Link:
    """Connects, reconnects and subscribes by itself, and never blocks its caller on the network.

    It receives the messages of the given `kinds`: for one `camera`, or else for all. Any thread
    may publish; one thread receives. `dropped` counts what was lost, by cause.
    """

    def __init__(
        self,
        broker: BrokerSettings,
        kinds: Iterable[type[Message]] = (),
        camera: str | None = None,
    ) -> None:
        if camera and broker.member not in (None, camera):
            # The broker would acknowledge every message, and pass none on.
            raise TandemError(f"{broker.login} is the login of {broker.member!r}, not {camera!r}")
        self.dropped: Counter[str] = Counter()
        self._broker = broker
        self._camera = camera
        self._filters: set[str] = set()
        self._inbox: deque[tuple[type[Message], str, bytes, float]] = deque()
        self._inbox_bytes = 0
        self._inbox_lock = threading.Lock()
        self._arrival = threading.Event()
        self._in_transit: dict[str, list[MQTTMessageInfo]] = {}
        self._transit_lock = threading.RLock()

        self._client = new_client(broker, self._subscribe, resends=camera is None)
        self.listen(kinds)

    def listen(self, kinds: Iterable[type[Message]], camera: str | None = None) -> None:
        """Receive these kinds too, for `camera` if one is named. Call it before entering."""
        for kind in kinds:
            path = kind.topic.path(camera or self._camera)
            self._filters.add(path)
            self._client.message_callback_add(path, partial(self._on_message, kind))

    def __enter__(self) -> Self:
        self._client.connect_async(self._broker.host, self._broker.port, KEEPALIVE_S)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        # The network thread then ends by itself. Joining it would hang on a stalled uplink.
        self._client.disconnect()

    @property
    def connected(self) -> bool:
        return self._client.is_connected()

    def in_transit(self, path: str) -> int:
        """How many messages on the topic `path` have yet to reach the broker."""
        with self._transit_lock:
            pending = [info for info in self._in_transit.pop(path, ()) if _is_pending(info)]
            if pending:
                self._in_transit[path] = pending
            return len(pending)

    def has_room(self, topic: Topic, camera: str) -> bool:
        """Whether a message would be sent now: worth asking before encoding a picture."""
        return self.connected and self.in_transit(topic.path(camera)) < topic.window

    def publish(self, message: Message) -> bool:
        """Send `message`, unless the broker is away or the topic's window is full."""
        topic, path = message.topic, message.path
        try:
            payload = message.encode()
        except BadMessageError as error:
            self.reject(str(error))
            return False
        with self._transit_lock:
            if not self.connected or self.in_transit(path) >= topic.window:
                self.dropped["unsent"] += 1
                return False
            info = self._client.publish(path, payload, topic.qos, topic.retain)
            self._in_transit.setdefault(path, []).append(info)
        return True

    def receive(self, timeout_s: float = 0) -> list[Received]:
        """All that has arrived, oldest first, after waiting up to `timeout_s` for something."""
        self._arrival.wait(timeout_s)
        with self._inbox_lock:
            self._arrival.clear()
            arrivals, self._inbox, self._inbox_bytes = self._inbox, deque(), 0
        received = []
        for kind, path, payload, at_s in arrivals:
            try:
                received.append(Received(kind.decode(path, payload), at_s))
            except BadMessageError as error:
                self.reject(str(error))
        return received

    def wake(self) -> None:
        """End the wait in `receive`, from any thread."""
        self._arrival.set()

    def reject(self, cause: str) -> None:
        """Count a message as bad."""
        self.dropped["bad"] += 1
        log.warning("dropped a message: %s", cause)

    def _on_message(self, kind: type[Message], _: Client, __: Any, raw: MQTTMessage) -> None:
        payload = bytes(raw.payload)
        try:
            kind.check_size(payload)
        except BadMessageError as error:
            self.reject(str(error))
            return
        with self._inbox_lock:
            self._inbox.append((kind, raw.topic, payload, time.monotonic()))
            self._inbox_bytes += len(payload)
            while len(self._inbox) > INBOX_MESSAGES or self._inbox_bytes > INBOX_BYTES:
                self._inbox_bytes -= len(self._inbox.popleft()[2])
                self.dropped["inbox full"] += 1
            self._arrival.set()

    def _subscribe(self) -> None:
        if self._filters:
            # QoS 0: over one TCP connection, with no stored session, 1 would deliver no more.
            self._client.subscribe([(path, 0) for path in self._filters])


def new_client(
    broker: BrokerSettings, on_connected: Callable[[], object], *, resends: bool = True
) -> Client:
    """A client for `broker`, not yet started, that keeps reconnecting and logs its troubles.

    Unless it `resends`, what was under way is lost with the connection. A camera's messages
    describe its present and read its clock, so they would mislead after an outage.
    """

    def on_connect(_: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if reason.is_failure:
            log.error("the broker at %s refused the connection: %s", client.address, reason)
            return
        log.info("connected to the broker at %s", client.address)
        on_connected()

    def on_disconnect(_: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if reason.is_failure:
            log.warning("lost the broker at %s; reconnecting", client.address)

    client = _RoamingClient(broker, resends)
    client.suppress_exceptions = True  # or one would silently end the network thread
    client.reconnect_delay_set(1, LONGEST_RETRY_S)
    if broker.username is not None:
        client.username_pw_set(broker.username, broker.password.get_secret_value())
    if broker.authority:
        client.tls_set_context(trusting(broker.authority))
    elif broker.tls:
        client.tls_set_context(ssl.create_default_context())
    client.on_socket_open = _send_without_delay
    client.on_connect = on_connect
    client.on_disconnect = on_disconnect
    return client


class _RoamingClient(Client):
    """When the edge of a pinned site is not where it was, tries the addresses that mDNS gives."""

    def __init__(self, broker: BrokerSettings, resends: bool) -> None:
        # A random id: two daemons with one id would throw each other off the broker for ever.
        super().__init__(CallbackAPIVersion.VERSION2, client_id=f"tandem{secrets.token_hex(8)}")
        self._broker, self._resends = broker, resends
        self._last_good_host = broker.host
        self._untried_hosts: list[str] = []

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

    def reconnect(self) -> MQTTErrorCode:
        if not self._resends:
            with self._out_message_mutex:  # paho has no public way to withdraw a message
                while self._out_messages:
                    self._out_messages.popitem()[1].info.rc = MQTTErrorCode.MQTT_ERR_CONN_LOST
        try:
            outcome = super().reconnect()
        except OSError as error:
            stranger = isinstance(error, ssl.SSLCertVerificationError)
            cause = "its certificate is not trusted" if stranger else error.strerror or error
            log.warning("cannot reach the broker at %s (%s); still trying", self.address, cause)
            self._host = self._next_host()  # paho's own setter refuses between two attempts
            raise
        self._last_good_host, self._untried_hosts = self.host, []
        return outcome

    def _next_host(self) -> str:
        if not self._broker.authority or discovery.is_loopback(self._broker.host):
            return self.host
        if not self._untried_hosts:
            found = discovery.search(fingerprint(self._broker.authority))
            hosts = [*found, self._last_good_host, self._broker.host]
            self._untried_hosts = list(dict.fromkeys(hosts))
        return self._untried_hosts.pop(0)


def _send_without_delay(_: Client, __: Any, connection: Any) -> None:
    """Nagle's algorithm would hold the end of each message back for 40 ms."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _is_pending(info: MQTTMessageInfo) -> bool:
    try:
        return info.rc == MQTTErrorCode.MQTT_ERR_SUCCESS and not info.is_published()
    except RuntimeError:  # it was lost with the connection just now
        return False
