"""Demos share one store, so that counts last. The cameras of an earlier one must not be listed."""

import time
from collections.abc import Set
from pathlib import Path

from common.link import Link
from common.messages.controls import ForgetCamera
from common.settings import BrokerSettings, ServerSettings
from edge.store.cameras import known_cameras
from edge.store.database import open_store

PATIENCE_S = 5.0


def forget_others(broker: BrokerSettings, data_folder: Path, names: Set[str]) -> None:
    """Have the running edge forget every camera but `names`."""
    store = open_store(ServerSettings(data_folder=data_folder))
    deadline_s = time.monotonic() + PATIENCE_S
    with Link(broker) as link:
        while (others := known_cameras(store).keys() - names) and time.monotonic() < deadline_s:
            for name in others:
                link.publish(ForgetCamera(camera=name))
            time.sleep(0.05)
    store.dispose()
