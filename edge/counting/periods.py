"""Days, hours and quarters of an hour in the site's time zone, as Unix times."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from edge.store.tallies import QUARTER_S

Step = Literal["quarter", "hour", "day"]

ONE_DAY = timedelta(days=1)


def day_of(time_s: float, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(time_s, zone).date()


def day_start_s(day: date, zone: ZoneInfo) -> int:
    """Midnight or, where daylight saving skips that, the moment that it does."""
    return int(datetime.combine(day, time(), zone).timestamp())


def edges(first_day: date, last_day: date, zone: ZoneInfo, step: Step) -> Iterator[int]:
    """The start of each bin, and the end of the last. A day may have 23 or 25 hours."""
    day, start_s = first_day, day_start_s(first_day, zone)
    while day <= last_day:
        day += ONE_DAY
        end_s = day_start_s(day, zone)
        for time_s in range(start_s, end_s, QUARTER_S):
            if time_s == start_s or step == "quarter":
                yield time_s
            elif step == "day":
                break
            elif datetime.fromtimestamp(time_s, zone).minute == 0:
                yield time_s
        start_s = end_s
    yield start_s
