"""Entries stay on the camera until the edge confirms them."""

import errno
import os
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from appliance.counting import album, journal, outbox
from appliance.counting.journal import Journal
from appliance.counting.outbox import Outbox
from appliance.counting.quality import Trouble
from common.layout import Layout, Line
from common.messages.counting import Crossing, EventStart, Minute, Report, Snapshot
from tests.support.stage import scene, walker

LAYOUT = Layout(lines=[Line(name="up", start=(0.5, 1), end=(0.5, 0))])
WALK = scene(lambda t: {0: walker(-40, 60)(t)}, 70, fps=10)


def fact(number):
    return EventStart(event=number, at_s=0, class_name="car", score=1)


def test_unconfirmed_entries_outlast_a_kill_and_confirmed_ones_leave_the_card(start):
    killed = start(LAYOUT)
    killed.confirms = False
    killed.play(WALK)
    assert len(killed.of(Report)) > 3
    assert killed.scene.unconfirmed == len(killed.facts()) == 2

    yard = start()
    yard.play(WALK)
    sessions = [report.session for report in yard.of(Report)]
    assert list(dict.fromkeys(sessions)) == [killed.rig.session, yard.rig.session]
    assert yard.facts()[:2] == killed.facts()
    assert (len(yard.facts(Crossing)), yard.scene.unconfirmed) == (2, 0)
    kept = b"".join(map(Path.read_bytes, yard.rig.settings.own_folder().glob("outbox-*")))
    assert yard.rig.session.encode() in kept
    assert killed.rig.session.encode() not in kept


def test_snapshots_wait_for_the_edge_and_past_their_limit_the_oldest_go(start, monkeypatch):
    monkeypatch.setattr(album, "MAX_BYTES", 10_000)
    yard = start(LAYOUT)
    yard.confirms = False
    for _ in range(6):
        yard.play(WALK)
    yard.confirms = True
    yard.idle(10)
    events = [snapshot.event for snapshot in yard.of(Snapshot)]
    assert len(yard.facts(Crossing)) == 6
    assert 1 < events[0] <= events[-1] == 6


def test_a_full_outbox_marks_its_minute(start, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_HELD", 1)
    yard = start(LAYOUT)
    yard.confirms = False
    yard.play(WALK)
    yard.confirms = True
    yard.idle(55)
    yard.stop()
    assert yard.scene.lost
    assert yard.facts(Minute)[0].quality != "good"
    assert Trouble.OUTBOX_FULL.words in [each.cause for each in yard.sent if hasattr(each, "cause")]


def test_with_a_full_disk_entries_wait_in_memory_and_no_empty_file_is_left(tmp_path):
    def full(path, _):
        os.close(os.open(path, os.O_CREAT))
        raise OSError(errno.ENOSPC, "No space left on device")

    box = Outbox("s", "b")
    with closing(Journal(tmp_path)) as card:
        with patch.object(Path, "open", full):
            for number in range(3):
                card.add(box.add(fact(number)))
                card.flush(number)
            card.confirm(box.confirm("s", 1))
        assert not list(tmp_path.iterdir())
        card.flush(60)
        assert Journal(tmp_path).recover() == list(box.held)
        assert len(box.held) == 2


@given(st.lists(st.sampled_from(["add", "add", "report", "receipt", "kill", "tear"]), max_size=60))
def test_each_entry_reaches_the_edge_once_and_in_order_whatever_is_lost(happenings):
    made, stored, through = [], [], {}
    with TemporaryDirectory() as name, patch.object(journal, "FILE_ENTRIES", 3):
        card, box = Journal(folder := Path(name)), Outbox("first", "boot")
        for step, happening in enumerate([*happenings, *["receipt"] * len(happenings)]):
            if happening == "add":
                made.append(fact(step))
                card.add(box.add(made[-1]))
                card.flush(0)
            elif happening in ("kill", "tear"):
                for file in sorted(folder.iterdir())[-1:] if happening == "tear" else ():
                    file.write_bytes(file.read_bytes() + b'{"number":9\0\xff')
                card = Journal(folder)
                box = Outbox(f"s{step}", "boot", card.recover())
            elif batch := box.due(step):
                highest = through.get(batch.session, 0)
                stored += [entry.fact for entry in batch.entries if entry.number > highest]
                through[batch.session] = max(highest, batch.entries[-1].number)
                if happening == "receipt":
                    card.confirm(box.confirm(batch.session, through[batch.session]))
        card.close()
        assert stored == made
        assert not list(folder.iterdir())
