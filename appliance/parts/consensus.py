"""DMVF over MQTT. Neighbours hear each other through the broker, and the edge takes no part."""

import threading
import time
from collections import deque

from appliance.fastforward.dmvf import Gossip, Graph, Peer, Reply, Shares
from common.link import Link
from common.messages.codec import CameraMessage
from common.messages.summaries import Clock, Group
from common.pacing import PERIOD_S, Buffer, Pace
from common.settings import BrokerSettings
from common.topics import Topic

_LATEST_S = 2**32  # a neighbour's wild clock must not push this one past what a message holds


class Consensus(CameraMessage):
    """One step of DMVF, with the group's clock as its sender has it."""

    topic = Topic.CONSENSUS

    clock_s: Clock
    gossip: Gossip


class Neighbourhood:
    """Runs one peer on its own thread and link, since its steps are shorter than a slow frame.

    `paces` holds the newest agreed pace, until the camera takes it.
    """

    def __init__(self, camera: str, group: Group, broker: BrokerSettings) -> None:
        graph = Graph(group.cameras, group.neighbours)
        self.peer = Peer(camera, graph, Shares(group.slow_share, group.fast_share))
        self.paces: deque[Pace] = deque(maxlen=1)
        self.clock_offset_s = 0.0  # added to this camera's clock, gives the group's
        self._link = Link(broker)
        for neighbour in graph.neighbours[camera]:
            self._link.listen([Consensus], neighbour)
        self._buffers: deque[Buffer] = deque(maxlen=1)
        self._closed = False
        threading.Thread(target=self._run, name="consensus", daemon=True).start()

    def begin(self, buffer: Buffer) -> None:
        self._buffers.append(buffer)
        self._link.wake()

    def close(self) -> None:
        self._closed = True
        self._link.wake()

    def _run(self) -> None:
        with self._link:
            while not self._closed:
                wait_s = min(self.peer.deadline_s - time.monotonic(), PERIOD_S)
                for message, at_s in self._link.receive(max(wait_s, 0)):
                    if isinstance(message, Consensus):
                        self._hear(message, at_s)
                if self._buffers:
                    self._act(self.peer.begin(self._buffers.pop(), time.monotonic()))
                self._act(self.peer.tick(time.monotonic()))

    def _hear(self, message: Consensus, at_s: float) -> None:
        # Max consensus again: all follow the clock that is furthest ahead. Delay only makes a
        # clock seem behind, so the quickest message is the one that counts.
        self.clock_offset_s = max(self.clock_offset_s, min(message.clock_s, _LATEST_S) - at_s)
        # The broker vouches for the topic's name alone.
        gossip = message.gossip.model_copy(update={"camera": message.camera})
        self._act(self.peer.receive(gossip, at_s))

    def _act(self, reply: Reply) -> None:
        for gossip in reply.send:
            clock_s = time.monotonic() + self.clock_offset_s
            self._link.publish(Consensus(camera=gossip.camera, clock_s=clock_s, gossip=gossip))
        if reply.pace:
            self.paces.append(reply.pace)
