"""The thread that stores pictures, orders summaries and expires both, off the edge's loop."""

import logging
import math
import secrets
import threading
import time
from collections import deque
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from common.errors import TandemError
from common.messages.preferences import Erase
from common.messages.summaries import RequestSummary
from common.settings import EdgeSettings
from edge.counting.clocks import AgeClock
from edge.store import moments, summaries
from edge.store.groups import read_groups
from edge.store.preferences import read_preferences
from edge.store.snapshots import ErasureRow, read_erasures
from edge.store.summaries import MAX_WAITING, State, SummaryRow
from edge.store.tallies import DAY_S, HOUR_S
from edge.summaries.archive import Archive, Picture
from edge.summaries.filming import Filming, Script
from edge.summaries.grouping import group_of

log = logging.getLogger(__name__)

TURN_S = 0.5
RETRY_S = 5.0
MAX_PICTURES, MAX_ORDERS = 1024, 64  # waiting for this thread; past these, new ones are refused
LATE_S = 60.0  # how long after an hour's end its summary waits for late pictures


def hour_start_s(time_s: float, time_zone: str) -> float:
    """Hours are the site's, which in some zones begin at half past in others."""
    local = datetime.fromtimestamp(math.floor(time_s), ZoneInfo(time_zone))
    return math.floor(time_s) - 60 * local.minute - local.second


class Archivist:
    """`offer` and `order` are for the edge's loop. After `start`, a thread calls `turn`."""

    def __init__(self, settings: EdgeSettings, store: Engine) -> None:
        self.archive = Archive(store, settings.data_folder, settings.summaries.budget_bytes)
        self.problem: str | None = None
        self.stored = self.dropped = 0
        self._settings, self._store = settings, store
        self._preferences = read_preferences(store)
        self._pictures: deque[Picture] = deque()
        self._orders: deque[RequestSummary | Erase] = deque()
        self._erased: deque[tuple[Erase, float]] = deque(maxlen=MAX_ORDERS)
        self._ages = AgeClock()
        self._filming: Filming | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="archivist", daemon=True)
        self._recall_erasures()

    @property
    def wants_pictures(self) -> bool:
        return not self._preferences.count_only and self.archive.budget_bytes > 0

    def offer(self, picture: Picture) -> bool:
        if room := len(self._pictures) < MAX_PICTURES:
            self._pictures.append(picture)
        return room

    def order(self, order: RequestSummary | Erase) -> bool:
        if room := len(self._orders) < MAX_ORDERS:
            self._orders.append(order)
        return room

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """A summary that is being made stays ordered, and is made after the next start."""
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        self._stop_filming()

    def turn(self, now_s: float, monotonic_s: float) -> None:
        """`now_s` is Unix time."""
        self._preferences = read_preferences(self._store)
        # First, since on a full disk the store takes no order.
        self.archive.make_room(0, self._preferences.least_free_bytes)
        while self._orders:
            self._obey(self._orders[0], now_s, monotonic_s)
            self._orders.popleft()  # only now, so that a failed erasure is tried again
        if self._preferences.count_only:
            self._stop_filming()
            self.archive.erase(-math.inf, math.inf)
        kept_s = self._preferences.keep_pictures_days * DAY_S
        oldest_kept_s = self._ages.now_s(now_s, monotonic_s, kept_s) - kept_s
        self.archive.expire(oldest_kept_s)
        self._store_pictures()
        if self._closing.is_set():  # what stops the edge may have stopped the filming too
            return
        self._finish_filming()
        if self._filming is None:
            self._start_filming(now_s, oldest_kept_s)

    def _run(self) -> None:
        closing, pause_s = False, TURN_S
        while not closing:
            closing, pause_s = self._closing.wait(pause_s), TURN_S
            try:
                self.turn(time.time(), time.monotonic())
            except Exception:
                log.exception("keeping pictures and summaries failed")
                self.problem, pause_s = "Storing has failed. The edge's log says why.", RETRY_S

    def _recall_erasures(self) -> None:
        """A crash may have cut one short, and a camera may still hold pictures of its range."""
        begun = ErasureRow.from_s < ErasureRow.ordered_s
        for row in reversed(read_erasures(self._store, begun, limit=MAX_ORDERS)):
            order = Erase(from_s=row.from_s, until_s=min(row.until_s, row.ordered_s))
            self._erased.append((order, math.inf))
            if list(moments.read_moments(self._store, order.from_s, order.until_s, limit=1)):
                self._orders.append(order)

    def _obey(self, order: RequestSummary | Erase, now_s: float, monotonic_s: float) -> None:
        if isinstance(order, Erase):
            # Pictures of that range may still be on their way, from an outbox or a queue.
            self._erased.append((order, monotonic_s))
            self._stop_filming()
            self.archive.erase(order.from_s, order.until_s)
        elif len(summaries.waiting_summaries(self._store)) >= MAX_WAITING:
            log.warning("a summary was refused: %d are waiting already", MAX_WAITING)
        elif summaries.find_summary(self._store, order.token) is None:
            groups = read_groups(self._store)
            name = next((g.name for g in groups if set(g.cameras) == set(order.cameras)), None)
            summaries.add_summary(self._store, order, name, now_s, hourly=False)

    def _store_pictures(self) -> None:
        offered = [self._pictures.popleft() for _ in range(len(self._pictures))]
        pictures = [picture for picture in offered if self._may_keep(picture)]
        size_bytes = sum(len(picture.jpeg) for picture in pictures)
        stored = 0
        try:
            has_room = self.archive.make_room(size_bytes, self._preferences.least_free_bytes)
            if has_room and pictures:
                self.archive.add(pictures)
                stored = len(pictures)
        finally:
            self.stored += stored
            self.dropped += len(pictures) - stored
        is_full = self.wants_pictures and not has_room
        self.problem = "There is no room for pictures. Free some of the disk." if is_full else None

    def _may_keep(self, picture: Picture) -> bool:
        erased = any(
            order.from_s <= picture.time_s < order.until_s and picture.monotonic_s <= ordered_s
            for order, ordered_s in self._erased
        )
        return self.wants_pictures and bool(picture.jpeg) and not erased

    def _start_filming(self, now_s: float, oldest_kept_s: float) -> None:
        """What the operator has asked for goes before the hours."""
        if not summaries.waiting_summaries(self._store):
            self._order_an_hour(now_s)
        for row in summaries.waiting_summaries(self._store)[:1]:
            # It goes with its oldest picture, so it leaves out those that are about to.
            from_s = max(row.from_s, oldest_kept_s + HOUR_S)
            script = Script(
                data_folder=self._settings.data_folder,
                database=self._settings.database,
                token=row.token,
                cameras=row.cameras,
                from_s=from_s,
                until_s=min(row.until_s, now_s),
                longest_s=row.longest_s,
                time_zone=self._preferences.time_zone,
            )
            self._filming = Filming(script)

    def _order_an_hour(self, now_s: float) -> None:
        if (oldest := moments.oldest_unsummarised(self._store)) is None:
            return
        camera, time_s = oldest
        from_s = hour_start_s(time_s, self._preferences.time_zone)
        if now_s < from_s + HOUR_S + LATE_S:
            return
        groups = read_groups(self._store)
        group = group_of(camera, groups)
        for row in summaries.find_summaries(
            self._store, SummaryRow.hourly.is_(True), SummaryRow.from_s == from_s
        ):
            if set(row.cameras) <= set(group.cameras):  # made before a late picture came
                self.archive.remove_summary(row)
        request = RequestSummary(
            token=secrets.token_hex(16),
            cameras=group.cameras,
            from_s=from_s,
            until_s=from_s + HOUR_S,
            longest_s=self._settings.summaries.hourly_length_s,
        )
        name = group.name if group in groups else None
        summaries.add_summary(self._store, request, name, now_s, hourly=True)
        moments.mark_moments(self._store, from_s, request.until_s, group.cameras, in_hourly=True)

    def _finish_filming(self) -> None:
        if self._filming is None or not self._filming.ended:
            return
        filming, self._filming = self._filming, None
        try:
            film = filming.result()
        except TandemError as error:
            log.error("a summary could not be made: %s", error)
            self.archive.discard_files(filming.token)
            problem = str(error)[:256]
            summaries.update_summary(
                self._store, filming.token, state=State.FAILED, problem=problem
            )
            return
        if film is None:
            summaries.update_summary(self._store, filming.token, state=State.EMPTY)
        else:
            values = film.model_dump()
            summaries.update_summary(self._store, filming.token, state=State.READY, **values)
            self.archive.used_bytes += film.size_bytes

    def _stop_filming(self) -> None:
        if filming := self._filming:
            self._filming = None
            filming.abandon()
            self.archive.discard_files(filming.token)
