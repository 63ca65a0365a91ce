"""Keeps events' snapshots, and removes them by age, by free space and on the operator's order.

A row is written before its file and deleted after it, so a crash leaves no picture that cannot
be found again, and a full disk is relieved before the database is asked to write.
"""

import logging
import math
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import ColumnElement, Engine, true

from common.errors import TandemError
from common.link import Link
from common.messages.counting import Receipt, Snapshot
from common.messages.preferences import Erase, Preferences
from common.parts import Handlers
from common.pictures import decode_picture
from edge.counting.clerk import Clerk
from edge.counting.clocks import AgeClock
from edge.store import snapshots
from edge.store.moments import read_moments
from edge.store.preferences import read_preferences
from edge.store.snapshots import ErasureRow, SnapshotRow, snapshot_file
from edge.store.tallies import DAY_S

log = logging.getLogger(__name__)

BATCH = 200  # files between two looks at the free space
# Summaries give way at the least free space exactly. Snapshots that are older than theirs go
# this much sooner, and new ones are refused this much later, so the oldest of either go first.
MARGIN_BYTES = 50 * 10**6


class Album(Clerk):
    def __init__(self, link: Link, store: Engine, data_folder: Path) -> None:
        super().__init__(link)
        self._store, self._folder = store, data_folder
        self._ages = AgeClock()
        self._scratch = data_folder / "snapshots" / "incoming"
        self._scratch.unlink(missing_ok=True)

    def handlers(self) -> Handlers:
        return {
            Snapshot: self.later(self.take, "camera", "session", "number"),
            Erase: self.later(self.erase),
        }

    def take(self, snapshot: Snapshot, arrived_s: float) -> None:
        try:
            self._keep(snapshot, arrived_s)
        except TandemError as error:
            self.link.reject(f"a snapshot from {snapshot.camera!r}: {error}")
        except OSError as error:
            log.error("a snapshot could not be stored: %s", error)
        self.link.publish(
            Receipt(camera=snapshot.camera, session=snapshot.session, snapshot=snapshot.number)
        )

    def erase(self, order: Erase, arrived_s: float) -> None:
        """The order is stored first, so that a restart takes it up again."""
        erasure = ErasureRow(**order.model_dump(), ordered_s=arrived_s, finished=False)
        snapshots.save_erasure(self._store, erasure)

    def chores(self, now_s: float) -> None:
        preferences = read_preferences(self._store)
        while self._free_bytes() < preferences.least_free_bytes + MARGIN_BYTES:
            others = list(read_moments(self._store, -math.inf, math.inf, limit=1))
            if not self._remove(SnapshotRow.latest_s <= others[0].time_s if others else true()):
                break
        expired = SnapshotRow.latest_s < self._oldest_kept_s(preferences, now_s)
        self._remove_all(true() if preferences.count_only else expired)
        for erasure in snapshots.read_erasures(self._store, ~ErasureRow.finished, limit=BATCH):
            self._remove_all(erasure.covers)
            erasure.finished = True
            snapshots.save_erasure(self._store, erasure)

    def _keep(self, snapshot: Snapshot, now_s: float) -> None:
        preferences = read_preferences(self._store)
        if preferences.count_only:
            return
        if self._free_bytes() < preferences.least_free_bytes - MARGIN_BYTES:
            log.warning("the disk is nearly full, so snapshots are not kept")
            return
        decode_picture(snapshot.tail)
        oldest_s = self._oldest_kept_s(preferences, now_s)
        if event_id := snapshots.admit_snapshot(self._store, snapshot, now_s, oldest_s):
            try:
                self._write(snapshot_file(self._folder, event_id), snapshot.tail)
            except OSError:
                self._discard([event_id])
                raise

    def _write(self, file: Path, jpeg: bytes) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._scratch.open("wb") as stream:
                stream.write(jpeg)
                stream.flush()
                os.fsync(stream.fileno())  # or a power cut could leave the name on an empty file
            self._scratch.replace(file)
        finally:
            self._scratch.unlink(missing_ok=True)

    def _oldest_kept_s(self, preferences: Preferences, now_s: float) -> float:
        kept_s = preferences.keep_pictures_days * DAY_S
        return self._ages.now_s(now_s, time.monotonic(), kept_s) - kept_s

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._folder).free

    def _remove_all(self, chosen: ColumnElement[bool]) -> None:
        while self._remove(chosen):
            pass

    def _remove(self, chosen: ColumnElement[bool]) -> bool:
        """Remove the oldest few. False if there are none."""
        if event_ids := snapshots.oldest_snapshots(self._store, chosen, BATCH):
            self._discard(event_ids)
        return bool(event_ids)

    def _discard(self, event_ids: Sequence[int]) -> None:
        files = [snapshot_file(self._folder, event_id) for event_id in event_ids]
        for file in files:
            file.unlink(missing_ok=True)
        for folder in {file.parent for file in files}:
            with suppress(OSError):  # it has others yet
                folder.rmdir()
        snapshots.delete_snapshots(self._store, event_ids)
