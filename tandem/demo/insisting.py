"""Giving the edge an order, as the dashboard would."""

import math
import time
from collections.abc import Callable

from common.link import Link
from common.messages.codec import Message

REPEAT_S = 0.1


def insist(
    link: Link, message: Message, done: Callable[[], object], patience_s: float = math.inf
) -> None:
    """Repeat `message` until `done()`, or for `patience_s`."""
    deadline_s = time.monotonic() + patience_s
    while not done() and time.monotonic() < deadline_s:
        link.publish(message)
        time.sleep(REPEAT_S)
