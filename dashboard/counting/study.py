"""One line or zone over some days: its totals, bins and peak hours, each with its mark."""

import time
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from common.errors import TandemError
from common.messages.published import Coverage, Mark
from dashboard.routes import Model
from edge.counting.marks import coverage_of, mark_of
from edge.counting.periods import ONE_DAY, Step, day_of, day_start_s, edges
from edge.store import tallies
from edge.store.minutes import Doubt, doubts, judged_until_s
from edge.store.preferences import read_preferences
from edge.store.shapes import Shape
from edge.store.tallies import COVERAGE, MINUTE_S, Tally, total

MAX_DAYS = 3660
DETAILED_DAYS = 31  # the most for which peak hours and the causes of doubt are found
BINS_AT_ONCE = 512


class Figures(Model):
    """With the mark `missing` the figures are null: unknown, not zero."""

    mark: Mark
    coverage: Coverage
    forward: int | None = None
    """Crossings of a line from left to right, facing from its start to its end."""
    backward: int | None = None
    visits: int | None = None
    """Stays in a zone that began in the period. One is counted once it is over."""
    mean_dwell_s: float | None = None
    mean_occupancy: float | None = None
    """Objects in the zone at a time, over the minutes that are not missing."""


class Bin(Figures):
    start_s: int
    end_s: int


class Peak(Bin):
    """The busiest four quarters in a row that start in one morning, or one afternoon."""

    factor: float
    """The hour's volume over four times that of its busiest quarter."""


class Totals(Figures):
    shape: Shape
    time_zone: str
    first_day: date
    last_day: date
    classes: dict[str, Figures]
    """Every class that was counted, whichever was asked for."""
    unplaced: int
    """Crossings or visits that came in during the period with no known time. No figure has them."""
    doubts: list[Doubt] | None
    """Why minutes are not good. It is null for more than 31 days."""


class Watch(NamedTuple):
    """How well a span of time was seen."""

    mark: Mark
    coverage: Coverage
    watched_s: float


class Study:
    """Days are the site's, and are today if not given. Time to come is left out."""

    def __init__(
        self,
        store: Engine,
        shape: Shape,
        first_day: date | None,
        last_day: date | None,
        class_name: str | None,
    ) -> None:
        self.store, self.shape, self.class_name = store, shape, class_name
        self.zone = ZoneInfo(read_preferences(store).time_zone)
        self._now_s = time.time()
        self.last_day = last_day or day_of(self._now_s, self.zone)
        self.first_day = first_day or self.last_day
        self._days = (self.last_day - self.first_day).days + 1
        if not 0 < self._days <= MAX_DAYS:
            raise TandemError(f"a period runs forwards, over at most {MAX_DAYS} days")
        self.from_s = day_start_s(self.first_day, self.zone)
        self.until_s = day_start_s(self.last_day + ONE_DAY, self.zone)
        self._judged_s = judged_until_s(store, shape.camera, self._now_s)

    def classes(self, placed: bool = True) -> dict[str, Tally]:
        return tallies.by_class(self.store, self.shape.id, self.from_s, self.until_s, placed)

    def totals(self) -> Totals:
        classes = self.classes()
        whole = total(classes.values())
        watch = self.watch(whole, self.from_s, self.until_s)
        unplaced = self._asked(self.classes(placed=False))
        return Totals(
            **self.figures(self._asked(classes), watch),
            shape=self.shape,
            time_zone=self.zone.key,
            first_day=self.first_day,
            last_day=self.last_day,
            classes={
                name: Figures(**self.figures(tally, watch))
                for name, tally in sorted(classes.items(), key=lambda item: -_volume(item[1]))
                if name != COVERAGE
            },
            unplaced=_volume(unplaced),
            doubts=self._doubts(whole) if self._days <= DETAILED_DAYS else None,
        )

    def batches(self, step: Step, from_s: int = 0) -> Iterator[list[int]]:
        """The edges of the bins that start at `from_s` or later, a query's worth at a time."""
        from_s = min(max(from_s, self.from_s), self.until_s)
        last_day = min(self.last_day, day_of(self._now_s, self.zone))
        every = pairwise(edges(day_of(from_s, self.zone), last_day, self.zone, step))
        begun = (span for span in every if from_s <= span[0] <= self._now_s)
        while batch := list(islice(begun, BINS_AT_ONCE)):
            yield [start_s for start_s, _ in batch] + [batch[-1][1]]

    def bins(self, step: Step, from_s: int = 0) -> Iterator[Bin]:
        for cuts in self.batches(step, from_s):
            found = tallies.by_bin(self.store, self.shape.id, cuts, self.class_name)
            for (start_s, end_s), tally in zip(pairwise(cuts), found, strict=True):
                figures = self.figures(tally, self.watch(tally, start_s, end_s))
                yield Bin(start_s=start_s, end_s=end_s, **figures)

    def peaks(self) -> Iterator[Peak]:
        if self._days > DETAILED_DAYS:
            raise TandemError(f"peak hours are found for at most {DETAILED_DAYS} days at a time")
        quarters = [
            (start_s, tally)
            for cuts in self.batches("quarter")
            for start_s, tally in zip(
                cuts, tallies.by_bin(self.store, self.shape.id, cuts, self.class_name), strict=False
            )
        ]
        hours = [quarters[first : first + 4] for first in range(len(quarters) - 3)]
        # An hour with an unknown quarter has no volume to compare.
        known = [hour for hour in hours if all(it.good or it.degraded for _, it in hour)]
        for _, rivals in groupby(known, lambda hour: self._half_day(hour[0][0])):
            hour = max(rivals, key=lambda hour: sum(_volume(tally) for _, tally in hour))
            if peak := self._peak(hour[0][0], [tally for _, tally in hour]):
                yield peak

    def watch(self, whole: Tally, from_s: int, until_s: int) -> Watch:
        """`whole` is the span's tally of every class."""
        coverage = coverage_of(whole, from_s, until_s, self._judged_s)
        mark = mark_of(coverage, counted=bool(_volume(whole) or whole.occupied_s))
        watched_s = min(until_s, self._now_s) - from_s - coverage.missing * MINUTE_S
        return Watch(mark, coverage, watched_s)

    def figures(self, tally: Tally, watch: Watch) -> dict[str, Any]:
        """The fields of `Figures`."""
        mark, coverage, watched_s = watch
        fields: dict[str, Any] = {"mark": mark, "coverage": coverage}
        if mark == "missing":
            return fields
        if self.shape.kind == "line":
            return fields | {"forward": tally.forward, "backward": tally.backward}
        return fields | {
            "visits": tally.visits,
            "mean_dwell_s": round(tally.dwell_s / tally.visits, 2) if tally.visits else None,
            "mean_occupancy": round(tally.occupied_s / watched_s, 4) if watched_s > 0 else None,
        }

    def _asked(self, classes: dict[str, Tally]) -> Tally:
        return classes.get(self.class_name, Tally()) if self.class_name else total(classes.values())

    def _half_day(self, time_s: int) -> tuple[date, bool]:
        local = datetime.fromtimestamp(time_s, self.zone)
        return local.date(), local.hour < 12

    def _peak(self, start_s: int, quarters: Sequence[Tally]) -> Peak | None:
        hour, end_s = total(quarters), start_s + tallies.HOUR_S
        if not _volume(hour):
            return None
        factor = round(_volume(hour) / (4 * max(map(_volume, quarters))), 3)
        figures = self.figures(hour, self.watch(hour, start_s, end_s))
        return Peak(start_s=start_s, end_s=end_s, factor=factor, **figures)

    def _doubts(self, whole: Tally) -> list[Doubt]:
        until_s = max(min(self.until_s, self._judged_s), self.from_s)
        found = doubts(self.store, self.shape.camera, self.from_s, until_s)
        camera_good = (until_s - self.from_s) // MINUTE_S - sum(one.minutes for one in found)
        if (undrawn := camera_good - whole.good) > 0:
            found.append(
                Doubt("missing", f"The camera did not have this {self.shape.kind}", undrawn)
            )
        return found


def _volume(tally: Tally) -> int:
    return tally.forward + tally.backward + tally.visits
