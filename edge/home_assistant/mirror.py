"""The connection to the user's broker, whose retained messages are kept equal to those wanted."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from paho.mqtt.client import Client, MQTTMessage

from common.link import KEEPALIVE_S, new_client
from common.settings import BrokerSettings
from edge.home_assistant.entities import OFFLINE, ONLINE, Topics

BATCH_MESSAGES = 200
INBOX_MESSAGES = 4096
MAX_COMMAND_BYTES = 32


class Mirror:
    """Nothing queues for a slow or absent broker: each topic is only marked as due.

    Messages go with QoS 0, since paho would replay others after a reconnection, when they may be
    stale or private. A loss ends the connection, and each new connection sends everything again.
    """

    def __init__(self, broker: BrokerSettings, topics: Topics) -> None:
        self.dropped = 0  # pictures that found the broker away or busy, and overflow of the inbox
        self._topics = topics
        self._wanted: dict[str, str] = {}
        self._due: dict[str, None] = {}  # a set that keeps its order
        # Sent again too: a broker retains no removal for a Home Assistant that was away.
        self._cleared: deque[str] = deque(maxlen=INBOX_MESSAGES)
        self._resend = False
        self._commands: deque[tuple[str, str]] = deque(maxlen=INBOX_MESSAGES)
        self._leftovers: deque[str] = deque(maxlen=INBOX_MESSAGES)
        self._client = client = new_client(broker, self._subscribe)
        client.will_set(topics.edge, OFFLINE, retain=True)
        client.on_message = self._on_message
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        client.loop_start()

    def replace(self, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        """Want `new` in place of `old`. The topics that it lacks are cleared."""
        for topic in [topic for topic in old if topic not in new]:  # an entity before its state
            del self._wanted[topic]
            self._clear(topic)
        for topic, payload in new.items():
            if self._wanted.get(topic) != payload:
                self._wanted[topic], self._due[topic] = payload, None

    def flush(self) -> None:
        if not self._is_free():
            return
        if self._resend:
            self._resend = False
            self._due = dict.fromkeys([*self._cleared, *self._wanted, self._topics.edge])
        while self._leftovers:
            if (topic := self._leftovers.popleft()) not in self._wanted:
                self._clear(topic)
        for topic in list(islice(self._due, BATCH_MESSAGES)):
            del self._due[topic]
            payload = ONLINE if topic == self._topics.edge else self._wanted.get(topic, "")
            self._client.publish(topic, payload, retain=True)

    def send_picture(self, topic: str, jpeg: bytes) -> bool:
        """Never retained, so the broker keeps no picture."""
        if is_free := self._is_free():
            self._client.publish(topic, jpeg)
        self.dropped += not is_free
        return is_free

    def commands(self) -> Iterator[tuple[str, str]]:
        """The topic and text of each that has arrived."""
        while self._commands:
            yield self._commands.popleft()

    def close(self) -> None:
        self._client.publish(self._topics.edge, OFFLINE, retain=True)  # a goodbye cancels the will
        self._client.disconnect()

    def _clear(self, topic: str) -> None:
        self._due[topic] = None
        self._cleared.append(topic)

    def _is_free(self) -> bool:
        return self._client.is_connected() and not self._client.want_write()

    def _subscribe(self) -> None:
        topics = self._topics
        own = [topics.config("+", "+"), topics.state("+", "+")]  # to find what an earlier run left
        paths = [topics.birth, topics.command("+", "+"), *own]
        self._client.subscribe([(path, 0) for path in paths])
        self._resend = True

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        topic = message.topic
        if topic == self._topics.birth:
            if message.payload == ONLINE.encode():
                self._resend = True
        elif topic.startswith(self._topics.command("", "").removesuffix("/")):
            # A retained command would undo the operator's changes at every reconnection.
            if not message.retain and 0 < len(message.payload) <= MAX_COMMAND_BYTES:
                self.dropped += len(self._commands) == INBOX_MESSAGES
                self._commands.append((topic, message.payload.decode(errors="replace")))
        elif message.retain and topic not in self._wanted:
            self.dropped += len(self._leftovers) == INBOX_MESSAGES
            self._leftovers.append(topic)
