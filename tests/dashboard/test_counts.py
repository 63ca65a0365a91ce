"""The routes of counts and events, over reports written by hand."""

import csv
import io
import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from common.messages.counting import EventStart, Visit
from dashboard.counting.export import as_text
from edge.store.layouts import revise_order
from edge.store.preferences import change_preferences
from tests.dashboard.conftest import NAMES
from tests.support.reports import CAMERA, EPOCH_S, file_all, layout, minutes, passing, shape_id

HOUR_S = 3600
DAY = {"first_day": "2025-03-29", "last_day": "2025-03-29"}  # it begins at `EPOCH_S`


@pytest.fixture
def store(site):
    change_preferences(site.store, {"time_zone": "UTC"})
    revise_order(site.store, CAMERA, layout=layout())
    return site.store


@pytest.fixture
def get(client, store):
    def get(path, shape="door", **query):
        query = {"shape": shape and shape_id(store, shape)} | query
        answer = client.get(f"/api/{path}", query_string=query)
        assert answer.status_code == 200, answer.text
        return answer.json if answer.is_json else rows_of(answer)

    return get


def rows_of(answer):
    return list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))


def every_item(get, path, **query):
    items, cursor = [], None
    while True:
        page = get(path, cursor=cursor, **query)
        items += page["items"]
        if (cursor := page["next_cursor"]) is None:
            return items


def test_marks_go_with_every_figure_and_a_gap_is_no_zero(store, get):
    """The first hour is busy, the second dark, the third empty and the fourth unseen."""
    facts = [*passing(1, 100), *passing(2, 200, "person", "backward"), *passing(3, HOUR_S + 9)]
    facts += minutes(0, HOUR_S) + minutes(HOUR_S, 2 * HOUR_S, "degraded", "It is dark")
    file_all(store, facts + minutes(2 * HOUR_S, 3 * HOUR_S))

    bins = get("counts", **DAY)["items"]
    assert [(one["forward"], one["backward"], one["mark"]) for one in bins[:4]] == [
        (1, 1, "good"),
        (1, 0, "degraded"),
        (0, 0, "good"),
        (None, None, "missing"),
    ]
    totals = get("counts/totals", class_name="car", **DAY)
    assert (totals["forward"], totals["backward"], totals["mark"]) == (2, 0, "degraded")
    assert totals["coverage"] == {"good": 120, "degraded": 60, "missing": 1260}
    assert {name: one["mark"] for name, one in totals["classes"].items()} == {
        "car": "degraded",
        "person": "degraded",
    }
    assert [(doubt["cause"], doubt["minutes"]) for doubt in totals["doubts"]] == [
        ("The camera has not reported", 1260),
        ("It is dark", 60),
    ]
    cars = [row for row in get("counts.csv", **DAY) if row["class"] == "car"][::2]
    assert [(row["start"], row["count"], row["mark"]) for row in cars[:4]] == [
        ("2025-03-29 00:00", "1", "good"),
        ("2025-03-29 01:00", "1", "degraded"),
        ("2025-03-29 02:00", "0", "good"),
        ("2025-03-29 03:00", "", "missing"),
    ]
    unseen = get("counts/totals", first_day="2025-03-01", last_day="2025-03-02")
    assert (unseen["forward"], unseen["mark"]) == (None, "missing")


@pytest.mark.parametrize(
    ("zone", "day", "quarters", "offsets"),
    [
        ("Europe/Berlin", "2025-03-30", 92, {"UTC+01:00", "UTC+02:00"}),
        ("America/New_York", "2025-11-02", 100, {"UTC-04:00", "UTC-05:00"}),
        ("America/Havana", "2025-03-09", 92, {"UTC-04:00"}),  # a day with no midnight
        ("Australia/Lord_Howe", "2025-04-06", 98, {"UTC+11:00", "UTC+10:30"}),
        ("Asia/Kathmandu", "2025-03-30", 96, {"UTC+05:45"}),
    ],
)
def test_a_day_holds_what_the_sites_clocks_put_in_it(store, get, zone, day, quarters, offsets):
    """One car crosses in each quarter of an hour, from before the day until after it."""
    midnight_s = int(datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)).timestamp())
    facts = [passing(number, 900 * number + 5)[1] for number in range(112)]
    file_all(store, facts + minutes(0, 2 * HOUR_S), epoch_s=midnight_s - HOUR_S)
    change_preferences(store, {"time_zone": zone})
    period = {"first_day": day, "last_day": day}

    totals = get("counts/totals", **period)
    assert totals["forward"] == quarters
    assert totals["coverage"] == {"good": 60, "degraded": 0, "missing": quarters * 15 - 60}
    for step in ("quarter", "hour", "day"):
        bins = every_item(get, "counts", by=step, limit=20, **period)
        assert sum(one["forward"] for one in bins) == quarters
        assert all(one["forward"] * 900 == one["end_s"] - one["start_s"] for one in bins)
    rows = [row for row in get("counts.csv", **period) if row["direction"] == "forward"]
    assert sum(int(row["count"]) for row in rows) == quarters
    assert {row["offset"] for row in rows} == offsets
    assert len({(row["start"], row["offset"]) for row in rows}) == len(rows)


def test_time_to_come_has_no_bins(get):
    today = date.fromisoformat(get("counts/totals")["last_day"])
    bins = get("counts", by="day", first_day=today - timedelta(1), last_day=today + timedelta(9))
    assert bins["items"][-1]["start_s"] <= time.time() < bins["items"][-1]["end_s"] + 60
    assert get("counts", last_day=today + timedelta(9))["items"] == []


def test_the_peak_hour_may_start_at_any_quarter(store, get):
    volumes = {8.0: 1, 8.25: 2, 8.5: 4, 8.75: 2, 9.0: 2, 17.0: 3}  # by the hour of the day
    times_s = [hour * HOUR_S + 9 + car for hour, cars in volumes.items() for car in range(cars)]
    facts = [passing(number, at_s)[1] for number, at_s in enumerate(times_s)]
    facts += minutes(7.75 * HOUR_S, 9.5 * HOUR_S) + minutes(17 * HOUR_S, 18 * HOUR_S)
    file_all(store, facts)
    morning, afternoon = get("counts/peaks", **DAY)
    assert (morning["start_s"] - EPOCH_S, morning["forward"]) == (8.25 * HOUR_S, 10)
    assert (morning["factor"], morning["mark"]) == (10 / 16, "good")
    assert (afternoon["forward"], afternoon["factor"]) == (3, 0.25)


def test_a_zones_occupancy_is_a_mean_over_the_time_watched(store, get):
    visits = [
        Visit(event=number, at_s=60, class_name="person", zone="yard", dwell_s=dwell_s)
        for number, dwell_s in enumerate([300, 600])
    ]
    file_all(store, visits + minutes(0, HOUR_S / 2))
    totals = get("counts/totals", "yard", **DAY)
    assert (totals["visits"], totals["mean_dwell_s"], totals["mean_occupancy"]) == (2, 450, 0.5)
    first, second, *_ = get("counts.csv", "yard", **DAY)
    assert (first["mean_occupancy"], first["mark"]) == ("0.5", "degraded")
    assert (second["visits"], second["mark"]) == ("", "missing")


def test_a_crossing_with_no_known_time_is_told_apart(store, get):
    file_all(store, passing(1, 50), boot="one that the edge never heard")
    totals = get("counts/totals", **DAY)
    assert (totals["unplaced"], totals["forward"]) == (1, None)
    last = get("counts.csv", **DAY)[-2]
    assert (last["start"], last["count"], last["mark"]) == ("unknown", "1", "degraded")


def test_names_stay_text_in_an_export(store, client):
    for name, cell in zip(NAMES, ["<b>", "'=1+1", "a/#", "入口"], strict=True):
        revise_order(store, name, layout=layout([name], []))
        answer = client.get("/api/counts.csv", query_string={"shape": shape_id(store, name, name)})
        assert {(row["camera"], row["line"]) for row in rows_of(answer)} == {(cell, cell)}
        assert answer.headers["Content-Disposition"].isascii()
    for name in ("+1", "-1", "@a", '"=1', "\uff1d1"):
        assert as_text(name) == f"'{name}"
    assert as_text("a;=1") == "a;'=1"


def test_changes_are_listed_for_the_shapes_camera_alone(store, get):
    revise_order(store, "other", layout=layout(["far"]))
    revise_order(store, CAMERA, layout=layout(zones=[]))
    yesterday = datetime.now(UTC).date() - timedelta(1)
    changes = every_item(get, "counts/changes", limit=2, first_day=yesterday)
    assert [change["text"] for change in changes] == [
        "The line “door” was drawn.",
        "The zone “yard” was drawn.",
        "The zone “yard” was removed.",
    ]
    assert [shape["drawn"] for shape in get("shapes", None)["items"]] == [True, False, True, True]


def test_events_are_filtered_in_the_sites_time_and_paged(store, get):
    ways = ("forward", "backward")
    facts = [fact for n in range(6) for fact in passing(n, n * HOUR_S + 9, direction=ways[n % 2])]
    file_all(store, [*facts, EventStart(event=9, at_s=9 * HOUR_S, class_name="dog", score=0.7)])
    change_preferences(store, {"time_zone": "Europe/Berlin"})

    def hours(shape=None, **query):
        events = every_item(get, "events", shape=shape, limit=2, **query)
        return [(event["start_s"] - EPOCH_S) // HOUR_S for event in events]

    assert hours() == [9, 5, 4, 3, 2, 1, 0]
    assert hours("door", direction="backward") == [5, 3, 1]
    assert hours(since="2025-03-29T03:00", until="2025-03-29T05:00") == [3, 2]
    assert hours(since=EPOCH_S + 5 * HOUR_S) == hours(since="2025-03-29T05:00Z") == [9, 5]
    assert hours(since="0001-01-02T00:00", until="9999-12-30T00:00") == hours()
    (dog,) = get("events", None, class_name="dog")["items"]
    assert (dog["end_s"], dog["in_view"]) == (None, False)  # its camera is silent


def test_bad_requests_are_told_the_cause(store, client):
    for address, status, cause in [
        ("counts?shape=99", 404, "no line or zone 99"),
        ("counts?shape=1&first_day=29/03/2025", 400, "first_day"),
        ("counts?shape=1&first_day=2025-03-29&last_day=2025-03-28", 400, "runs forwards"),
        ("counts.csv?shape=1&first_day=2000-01-01", 400, "at most 3660 days"),
        ("counts/peaks?shape=1&first_day=2025-01-01", 400, "at most 31 days"),
        ("counts?shape=1&class_name=unicorn", 400, "unknown class 'unicorn'"),
        ("events?shape=2&direction=forward", 400, "needs a line"),
        ("events?shape=1&camera=other", 400, "another camera"),
        ("events?since=yesterday", 400, "since"),
        ("events?since=2025-03-29T10:00&until=2025-03-29T09:00", 400, "end after it starts"),
        ("events/7/snapshot", 404, "no snapshot"),
    ]:
        answer = client.get(f"/api/{address}")
        assert answer.status_code == status, address
        assert cause in answer.json["error"]
