import os
import time

import pytest

from common.messages.counting import Receipt
from common.messages.preferences import Erase
from edge.counting import album as album_module
from edge.counting.album import Album
from edge.store.events import Search, find_events
from edge.store.moments import MomentRow, add_moments
from edge.store.preferences import change_preferences
from edge.store.snapshots import snapshot_file, snapshots_of
from tests.support.reports import Outbox, file_all, passing, snapshot

DAY_S = 86400


class Shelf:
    """Events 1 to 4, which took place 8, 3, 2 and 1 days ago, and a disk of a chosen size."""

    def __init__(self, store, folder, monkeypatch):
        self.store, self.folder, self.link, self.now_s = store, folder, Outbox(), time.time()
        self.room_bytes = lambda: 10**12
        monkeypatch.setattr(Album, "_free_bytes", lambda _: self.room_bytes())
        facts = [f for n, days in enumerate([8, 3, 2, 1], 1) for f in passing(n, -days * DAY_S)]
        file_all(store, facts, self.now_s, sent_s=0)
        self.restart()

    def restart(self):
        self.album = Album(self.link, self.store, self.folder)

    def offer(self, *events, **fields):
        for event in events:
            self.album.take(snapshot(event, **fields), self.now_s)

    def kept(self):
        files = [path for path in self.folder.glob("snapshots/**/*") if path.is_file()]
        rows = snapshots_of(self.store, range(9))
        assert set(files) == {snapshot_file(self.folder, event) for event in rows}
        return sorted(rows)


@pytest.fixture
def shelf(store, tmp_path, monkeypatch):
    return Shelf(store, tmp_path, monkeypatch)


def test_the_best_snapshot_stays_and_every_one_gets_a_receipt(shelf):
    shelf.offer(2, number=5, shade=200)
    shelf.offer(2, 1, 99, number=4)
    shelf.offer(3, number=6, tail=b"<svg onload=alert(1)>")
    assert shelf.kept() == [2]
    assert snapshot_file(shelf.folder, 2).read_bytes() == snapshot(2, shade=200).tail
    assert [receipt.snapshot for receipt in shelf.link.of(Receipt)] == [5, 4, 4, 4, 6]
    assert "not a baseline JPEG" in shelf.link.rejected[0]


def test_pictures_expire_by_age_but_not_by_a_step_of_the_clock(shelf):
    shelf.offer(2, 3, 4)
    shelf.album.chores(shelf.now_s + 400 * DAY_S)
    assert shelf.kept() == [2, 3, 4]
    shelf.restart()
    shelf.album.chores(shelf.now_s + 4.5 * DAY_S)
    assert shelf.kept() == [3, 4]
    assert len(find_events(shelf.store, Search(), None, 9)) == 4


def test_an_erased_range_stays_erased_through_a_restart(shelf):
    shelf.offer(2, 4)
    order = Erase(from_s=shelf.now_s - 3.5 * DAY_S, until_s=shelf.now_s - 1.5 * DAY_S)
    shelf.album.erase(order, shelf.now_s)
    shelf.restart()
    shelf.album.chores(shelf.now_s)
    shelf.offer(3)  # it was still on the camera
    assert shelf.kept() == [4]


def test_count_only_removes_every_picture_and_takes_no_more(shelf):
    shelf.offer(2, 3)
    change_preferences(shelf.store, {"count_only": True})
    shelf.album.chores(shelf.now_s)
    shelf.offer(4)
    assert shelf.kept() == []


def test_a_filling_disk_loses_the_oldest_pictures_first(shelf, monkeypatch):
    monkeypatch.setattr(album_module, "BATCH", 1)
    shelf.offer(4, 2, 3)
    shelf.room_bytes = lambda: 10**9 * (3 - len(shelf.kept())) * 2
    shelf.album.chores(shelf.now_s)
    assert shelf.kept() == [3, 4]

    moment = MomentRow(camera="gate", time_s=shelf.now_s - 1.5 * DAY_S, change=0, size_bytes=1)
    add_moments(shelf.store, [moment])
    shelf.room_bytes = lambda: 0
    shelf.album.chores(shelf.now_s)
    shelf.offer(2)
    assert shelf.kept() == [4]  # a summary's picture is older, so it is that one's turn


def test_a_failed_write_leaves_no_file_and_no_row(shelf, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    shelf.offer(4)
    assert shelf.kept() == []
    assert len(shelf.link.of(Receipt)) == 1
