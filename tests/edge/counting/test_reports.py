import random
from collections import Counter
from dataclasses import astuple
from datetime import date
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import event

from common.messages.counting import Crossing, EventStart, Minute, Receipt, Visit
from common.messages.published import Coverage, Event
from edge.counting.ledger import Ledger
from edge.counting.periods import edges
from edge.counting.today import todays_counts
from edge.store.events import Search, find_events
from edge.store.layouts import revise_order
from edge.store.minutes import PARTLY_SEEN, SEEN_TWICE, doubts
from edge.store.reports import store_report
from edge.store.tallies import COVERAGE, by_bin, by_class
from tests.support.reports import (
    CAMERA,
    EPOCH_S,
    Outbox,
    file_all,
    layout,
    minutes,
    passing,
    report,
    shape_id,
)

DAY = EPOCH_S, EPOCH_S + 86400


@pytest.fixture
def door(store):
    revise_order(store, CAMERA, layout=layout())
    return shape_id(store, "door")


def events(store, **search):
    return find_events(store, Search(**search), None, 500)


def test_entries_are_stored_once_through_repeats_and_crashes(store, door):
    chance = random.Random(1)
    facts = [fact for n in range(20) for fact in passing(n, 10 + 5 * n)] + minutes(0, 120)
    crashes = Counter()

    def crash_sometimes(*_):
        if chance.random() < 0.04:
            crashes["now"] += 1
            raise InterruptedError

    event.listen(store, "after_cursor_execute", crash_sometimes)
    link, confirmed = Outbox(), 0
    while confirmed < len(facts):
        batch = facts[confirmed : confirmed + chance.randint(1, 9)]
        try:
            Ledger(link, store).file(report(batch, confirmed + 1, sent_s=200), EPOCH_S + 200)
        except InterruptedError:
            continue
        if chance.random() < 0.6:  # or else the receipt is lost
            confirmed = link.of(Receipt)[-1].through
    event.remove(store, "after_cursor_execute", crash_sometimes)

    assert crashes["now"] > 3
    tallies = by_class(store, door, *DAY)
    assert (tallies["car"].forward, tallies[COVERAGE].good) == (20, 2)
    assert [len(one.crossings) for one in events(store)] == [1] * 20
    told = Counter((one.id, one.end_s is None) for one in link.of(Event))
    assert (len(told), set(told.values())) == (40, {1})


def test_no_receipt_leaves_if_the_commit_fails(store, door):
    def disk_full(_):
        raise OSError("no space left on device")

    link = Outbox()
    event.listen(store, "commit", disk_full)
    with pytest.raises(OSError, match="no space"):
        Ledger(link, store).file(report(passing(1, 5), sent_s=9), EPOCH_S + 9)
    assert link.sent == []


def test_an_earlier_boot_is_placed_by_its_own_reports_or_not_at_all(store, door):
    store_report(store, report(passing(1, 100), sent_s=110), EPOCH_S)
    rebooted = {"sent_boot": "new", "sent_s": 30}
    store_report(store, report(passing(2, 200), first=4, **rebooted), EPOCH_S + 7200)
    unheard = report(passing(1, 50) + minutes(0, 60), session="t", boot="unheard", **rebooted)
    store_report(store, unheard, EPOCH_S + 7200)

    found = [(one.start_s - EPOCH_S, one.placed) for one in events(store)]
    assert found == [(7200, False), (199, True), (99, True)]
    assert by_class(store, door, *DAY)["car"].forward == 2
    assert by_class(store, door, *DAY, placed=False)["car"].forward == 1
    assert COVERAGE not in by_class(store, door, *DAY)


def test_a_report_that_sat_out_an_outage_does_not_move_its_entries(store, door):
    ledger = Ledger(link := Outbox(), store)
    ledger.file(report(passing(1, 100), sent_s=110), EPOCH_S + 110)
    ledger.file(report(passing(2, 200), first=4, sent_s=210), EPOCH_S + 9000)
    assert link.of(Receipt)[-1].through == 3
    ledger.file(report(passing(2, 200), first=4, sent_s=9002), EPOCH_S + 9002)
    assert [one.start_s - EPOCH_S for one in events(store)] == [199, 99]


def test_a_new_session_ends_what_the_last_left_open(store, door):
    start = EventStart(event=2**40, at_s=10, class_name="car", score=0.5)
    store_report(store, report([start, *minutes(0, 60)]), EPOCH_S)
    told = store_report(store, report(minutes(90, 120), session="t"), EPOCH_S).events
    assert [(one.end_s - EPOCH_S, one.lost) for one in told] == [(60, True)]
    assert events(store) == told


def test_each_minute_gets_its_mark(store, door):
    def minute(at_s, until_s, quality="good", cause=None):
        return Minute(at_s=at_s, until_s=until_s, quality=quality, cause=cause, layout_version=1)

    facts = [
        minute(0.4, 30),
        minute(30, 59.2),
        minute(59.2, 120.9, "degraded", "It is too dark"),  # spills into neither neighbour
        minute(120.9, 180),
        minute(200, 240),
        minute(240, 300, "missing", "No picture"),
        minute(360, 420),
        minute(360, 420),
    ]
    file_all(store, facts)
    assert set(map(astuple, doubts(store, CAMERA, EPOCH_S, EPOCH_S + 420))) == {
        ("degraded", "It is too dark", 1),
        ("degraded", PARTLY_SEEN, 1),
        ("degraded", SEEN_TWICE, 1),
        ("missing", "No picture", 1),
        ("missing", "The camera has not reported", 1),
    }
    coverage = by_class(store, door, *DAY)[COVERAGE]
    assert (coverage.good, coverage.degraded) == (2, 3)


def test_a_line_is_covered_only_while_the_camera_had_it(store, door):
    revise_order(store, CAMERA, layout=layout(["door", "late"]))
    revise_order(store, CAMERA, layout=layout(["late"]))
    file_all(store, minutes(0, 150) + minutes(150, 600, version=2) + minutes(600, 900, version=3))
    assert by_class(store, door, *DAY)[COVERAGE].good == 10
    assert by_class(store, shape_id(store, "late"), *DAY)[COVERAGE].good == 12


def test_a_visit_counts_where_it_began_and_occupies_where_it_lasted(store, door):
    file_all(store, [Visit(event=1, at_s=3000, class_name="car", zone="yard", dwell_s=1000)])
    hours = by_bin(store, shape_id(store, "yard"), [EPOCH_S, EPOCH_S + 3600, EPOCH_S + 7200])
    assert [(one.visits, one.dwell_s, one.occupied_s) for one in hours] == [
        (1, 1000, 600),
        (0, 0, 400),
    ]


def test_bins_agree_with_the_crossings_in_every_time_zone(store, door):
    chance = random.Random(2)
    times = [chance.uniform(0, 3 * 86400) for _ in range(300)]
    common = {"event": 1, "class_name": "bus", "line": "door", "direction": "backward"}
    file_all(store, [Crossing(at_s=at_s, **common) for at_s in times])
    for zone in "UTC", "Europe/Lisbon", "Asia/Kathmandu", "America/St_Johns":
        for step in "quarter", "hour", "day":
            cuts = list(edges(date(2025, 3, 29), date(2025, 3, 31), ZoneInfo(zone), step))
            wanted = [sum(a <= EPOCH_S + t < b for t in times) for a, b in pairwise(cuts)]
            assert [one.backward for one in by_bin(store, door, cuts)] == wanted
            assert by_class(store, door, cuts[0], cuts[-1])["bus"].backward == sum(wanted)


def test_todays_totals_are_good_only_while_the_camera_sees(store, door):
    def counts(now_s, present):
        return todays_counts(store, CAMERA, ZoneInfo("UTC"), EPOCH_S + now_s, present)

    assert counts(30, "missing").mark == "missing"
    file_all(store, passing(1, 20) + minutes(0, 120))
    assert [(one.line, one.label, one.count) for one in counts(125, "good").totals] == [
        ("door", "car", 1)
    ]
    assert counts(125, "good").coverage == Coverage(good=3)
    assert counts(125, "missing").mark == "degraded"
    assert counts(195, "good").mark == "good"  # the third minute's mark is on its way
    assert counts(205, "good").coverage == Coverage(good=3, missing=1)


def test_events_are_filtered_and_paged_newest_first(store, door):
    facts = [fact for n in range(6) for fact in passing(n, 10, "bus" if n % 2 else "car")]
    back = Crossing(event=5, at_s=10.5, class_name="bus", line="door", direction="backward")
    file_all(store, [*facts, back, *passing(9, 500, line="elsewhere")])
    file_all(store, passing(1, 30), camera="other")

    def ids(**search):
        found = []
        while page := find_events(store, Search(**search), found[-1] if found else None, 2):
            found += [one.id for one in page]
        return found

    assert ids() == [7, 8, 6, 5, 4, 3, 2, 1]
    assert ids(camera=CAMERA, class_name="car") == [7, 5, 3, 1]
    assert ids(shape_id=door) == [6, 5, 4, 3, 2, 1]
    assert ids(shape_id=door, class_name="bus", direction="backward") == [6]
    assert ids(from_s=EPOCH_S + 29, until_s=EPOCH_S + 499) == [8]
