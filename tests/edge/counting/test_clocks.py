from datetime import date, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.counting.clocks import AgeClock, CameraClock
from edge.counting.periods import edges

WEEK_S = 7 * 86400


@given(st.lists(st.floats(0, 0.5), min_size=1, max_size=50))
def test_the_offset_is_never_further_out_than_a_delay(delays):
    clock, offset_s = CameraClock(), None
    for sent_s, delay_s in enumerate(delays):
        offset_s = clock.offset_s(offset_s, sent_s, 1000 + sent_s + delay_s)
        assert -1e-9 <= offset_s - 1000 <= max(delays) + 1e-9


def test_reports_held_by_an_outage_are_not_taken_for_a_step():
    clock = CameraClock()
    assert clock.offset_s(1000, 10, 5000) is None
    assert clock.offset_s(1000, 12, 5000.01) is None
    assert clock.offset_s(1000, 4002, 5002) == 1000


@pytest.mark.parametrize("step_s", [-7200, 7200])
def test_a_step_of_the_edges_clock_is_followed(step_s):
    clock = CameraClock()
    found = [clock.offset_s(9000, sent_s, 9000 + step_s + sent_s) for sent_s in (10, 10.5, 11)]
    assert set(found) - {None} == {9000 + step_s}


def test_a_step_forward_ages_nothing_until_it_has_stood():
    clock, leap_s = AgeClock(), 10**8
    assert clock.now_s(5000, 0, WEEK_S) == 5000
    assert clock.now_s(5010 + leap_s, 10, WEEK_S) == 5010
    assert clock.now_s(5011 + WEEK_S + leap_s, 11 + WEEK_S, WEEK_S) == 5011 + WEEK_S + leap_s


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Lisbon", date(2025, 3, 30), 23),
        ("Europe/Lisbon", date(2025, 10, 26), 25),
        ("America/Santiago", date(2025, 9, 7), 23),  # it has no midnight
        ("America/Havana", date(2025, 11, 2), 25),  # it has two
        ("Australia/Lord_Howe", date(2025, 4, 6), 24.5),
        ("Asia/Kathmandu", date(2025, 4, 6), 24),
    ],
)
def test_a_day_is_as_long_as_its_clocks_make_it(zone, day, hours):
    zone = ZoneInfo(zone)
    start_s, end_s = edges(day, day, zone, "day")
    assert end_s - start_s == hours * 3600
    assert {b - a for a, b in pairwise(edges(day, day, zone, "quarter"))} == {900}
    starts = [datetime.fromtimestamp(at_s, zone) for at_s in edges(day, day, zone, "hour")][:-1]
    assert len(starts) == int(hours)
    assert {(start.date(), start.minute) for start in starts} == {(day, 0)}
