"""Pictures and summaries on disk, each with its row, and how they leave.

A row is written before its file and deleted after it, so a crash never leaves a picture that
expiry cannot find.
"""

import math
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine

from edge.store import moments, summaries
from edge.store.moments import MomentRow, Stored
from edge.store.summaries import State, SummaryRow
from edge.store.tallies import HOUR_S

BATCH = 500  # rows in one transaction, so that other writers never wait long


class Picture(NamedTuple):
    camera: str
    time_s: float  # Unix time
    monotonic_s: float  # the same moment, on the edge's monotonic clock
    change: float
    jpeg: bytes


def picture_file(data_folder: Path, moment: MomentRow | Stored) -> Path:
    return data_folder / "moments" / str(int(moment.time_s // HOUR_S)) / f"{moment.id}.jpg"


def summary_folder(data_folder: Path, token: str) -> Path:
    return data_folder / "summaries" / token


class Archive:
    """For one thread. Making it clears away what an interrupted build left."""

    def __init__(self, store: Engine, data_folder: Path, budget_bytes: int) -> None:
        self.budget_bytes = budget_bytes
        self.used_bytes = moments.moments_bytes(store) + summaries.summaries_bytes(store)
        self._store, self._folder = store, data_folder
        ready = summaries.ready_tokens(store)
        for folder in data_folder.glob("summaries/*"):
            if folder.name not in ready:
                self.discard_files(folder.name)

    def add(self, pictures: Sequence[Picture]) -> None:
        rows = [
            MomentRow(camera=camera, time_s=time_s, change=change, size_bytes=len(jpeg))
            for camera, time_s, _, change, jpeg in pictures
        ]
        moments.add_moments(self._store, rows)
        self.used_bytes += sum(row.size_bytes for row in rows)
        try:
            for row, picture in zip(rows, pictures, strict=True):
                file = picture_file(self._folder, row)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(picture.jpeg)
        except OSError:
            self._remove_pictures(rows)
            raise

    def erase(self, from_s: float, until_s: float) -> None:
        """Remove the range's pictures, and every summary that might show one."""
        overlapping = (SummaryRow.first_s < until_s) & (SummaryRow.last_s >= from_s)
        for row in summaries.find_summaries(
            self._store, overlapping, SummaryRow.state != State.WAITING
        ):
            self.remove_summary(row)
            if row.hourly:  # it is made again from what is left
                span = row.from_s, row.until_s, row.cameras
                moments.mark_moments(self._store, *span, in_hourly=False)
        self._remove_pictures_between(from_s, until_s)

    def expire(self, before_s: float) -> None:
        """A summary goes when its oldest picture would."""
        for row in summaries.find_summaries(
            self._store, SummaryRow.first_s < before_s, SummaryRow.state != State.WAITING
        ):
            self.remove_summary(row)
        self._remove_pictures_between(-math.inf, before_s)

    def make_room(self, wanted_bytes: int, least_free_bytes: int) -> bool:
        """Remove the oldest until `wanted_bytes` more fit. False if even none left is too many."""
        while (excess := self._excess_bytes(least_free_bytes) + wanted_bytes) > 0:
            ready = SummaryRow.state == State.READY
            oldest = summaries.find_summaries(self._store, ready, order=SummaryRow.last_s, limit=1)
            # A summary outlasts the pictures that it was made of.
            until_s = math.nextafter(oldest[0].last_s, math.inf) if oldest else math.inf
            doomed = []
            for moment in list(moments.read_moments(self._store, -math.inf, until_s, limit=BATCH)):
                if excess > 0:
                    doomed.append(moment)
                    excess -= moment.size_bytes
            if doomed:
                self._remove_pictures(doomed)
            elif oldest:
                self.remove_summary(oldest[0])
            else:
                return False
        return True

    def remove_summary(self, row: SummaryRow) -> None:
        self.discard_files(row.token)
        summaries.delete_summary(self._store, row.token)
        self.used_bytes -= row.size_bytes

    def discard_files(self, token: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(summary_folder(self._folder, token))

    def _excess_bytes(self, least_free_bytes: int) -> int:
        lacking_bytes = least_free_bytes - shutil.disk_usage(self._folder).free
        return max(self.used_bytes - self.budget_bytes, lacking_bytes)

    def _remove_pictures_between(self, from_s: float, until_s: float) -> None:
        while batch := list(moments.read_moments(self._store, from_s, until_s, limit=BATCH)):
            self._remove_pictures(batch)

    def _remove_pictures(self, doomed: Sequence[MomentRow | Stored]) -> None:
        files = [picture_file(self._folder, moment) for moment in doomed]
        for file in files:
            with suppress(FileNotFoundError, NotADirectoryError):
                file.unlink()
        for folder in {file.parent for file in files}:
            with suppress(OSError):  # it has others yet
                folder.rmdir()
        moments.delete_moments(self._store, [moment.id for moment in doomed])
        self.used_bytes -= sum(moment.size_bytes for moment in doomed)
