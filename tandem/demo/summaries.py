"""The demo groups the sample's views, and orders summaries rather than wait for the hour's."""

import secrets
import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from common.link import Link
from common.messages.summaries import ChangeGroup, Group, RequestSummary
from common.settings import BrokerSettings, ServerSettings
from edge.store.database import open_store
from edge.store.groups import read_groups
from edge.store.summaries import find_summary
from tandem.demo.insisting import insist

GROUP = "Campus"
SUMMARIES_AT_S = (15, 180)  # from the start, each of all that has been seen by then


def set_up(broker: BrokerSettings, data_folder: Path, cameras: Sequence[str], sample: bool) -> None:
    """Called once every daemon is up. `sample` says that the views are crops of the sample clip."""
    work = partial(_direct, broker, data_folder, tuple(cameras), sample)
    threading.Thread(target=work, name="summaries", daemon=True).start()


def _direct(broker: BrokerSettings, folder: Path, cameras: tuple[str, ...], sample: bool) -> None:
    start_s, store = time.time(), open_store(ServerSettings(data_folder=folder))
    with Link(broker) as link:
        if sample:  # the groups of an earlier demo stay as they are
            change = ChangeGroup(group=Group(name=GROUP, cameras=cameras))
            insist(link, change, partial(read_groups, store))
        for elapsed_s in SUMMARIES_AT_S:
            until_s, token = start_s + elapsed_s, secrets.token_hex(16)
            time.sleep(max(until_s - time.time(), 0))
            request = RequestSummary(token=token, cameras=cameras, from_s=start_s, until_s=until_s)
            insist(link, request, partial(find_summary, store, token))
    store.dispose()
