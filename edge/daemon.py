"""The edge's loop."""

import time
from typing import Any

from common.messages.codec import Message
from common.messages.status import EdgeStatus
from common.parts import Daemon, Part

LONGEST_WAIT_S = 0.05


class EdgeDaemon(Daemon[Part]):
    def turn(self) -> None:
        self.deliver(LONGEST_WAIT_S)
        self.tick(time.monotonic())

    def status(self, fields: dict[str, Any]) -> Message:
        return EdgeStatus(**fields)
