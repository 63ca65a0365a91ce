"""The demo groups the sample's views, and orders summaries rather than wait for the hour's."""

import secrets
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from common.link import Link
from common.messages.summaries import ChangeGroup, Group, RequestSummary
from common.settings import BrokerSettings, ServerSettings
from edge.store.database import open_store
from edge.store.groups import read_groups

GROUP = "Campus"
SUMMARIES_AT_S = (20, 180)  # from the start, each of all that has been seen by then


def set_up(broker: BrokerSettings, data_folder: Path, cameras: Sequence[str], sample: bool) -> None:
    """Called once every daemon is up. `sample` says that the views are crops of the sample clip."""
    store = open_store(ServerSettings(data_folder=data_folder))
    overlapping = sample and not read_groups(store)  # those of an earlier demo stay as they are
    store.dispose()
    group = Group(name=GROUP, cameras=tuple(cameras)) if overlapping else None
    threading.Thread(target=_direct, args=(broker, tuple(cameras), group), daemon=True).start()


def _direct(broker: BrokerSettings, cameras: tuple[str, ...], group: Group | None) -> None:
    start_s = time.time()
    with Link(broker) as link:
        while group and not link.publish(ChangeGroup(group=group)):
            time.sleep(0.05)
        for elapsed_s in SUMMARIES_AT_S:
            until_s, token = start_s + elapsed_s, secrets.token_hex(16)
            time.sleep(max(until_s - time.time(), 0))
            link.publish(
                RequestSummary(token=token, cameras=cameras, from_s=start_s, until_s=until_s)
            )
