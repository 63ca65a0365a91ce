"""Each camera's totals since midnight, for other programs."""

from typing import get_args
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from common.layout import Direction
from common.messages.published import Counts, Coverage, Mark, Total
from edge.counting.marks import coverage_of, mark_of
from edge.counting.periods import ONE_DAY, day_of, day_start_s
from edge.store.minutes import doubts, judged_until_s
from edge.store.shapes import ShapeRow, read_shapes
from edge.store.tallies import COVERAGE, MINUTE_S, Tally, by_class


def todays_counts(
    store: Engine, camera: str, zone: ZoneInfo, now_s: float, present: Mark
) -> Counts:
    """`present` is how well the camera sees now, which stands for the minute under way."""
    today = day_of(now_s, zone)
    from_s, until_s = day_start_s(today, zone), day_start_s(today + ONE_DAY, zone)
    judged_s = judged_until_s(store, camera, now_s)
    lines = read_shapes(store, ShapeRow.camera == camera, ShapeRow.kind == "line")
    tallies = {line.name: by_class(store, line.id, from_s, until_s) for line in lines if line.drawn}
    totals = tuple(
        Total(line=line, label=label, direction=direction, count=count)
        for line, classes in tallies.items()
        for label, tally in sorted(classes.items())
        for direction in get_args(Direction)
        if (count := getattr(tally, direction))
    )
    watched = [classes.get(COVERAGE, Tally()) for classes in tallies.values()]
    # One mark speaks for all the lines, so it is that of the line with the fewest good minutes.
    least = min(watched or [_whole_view(store, camera, from_s, judged_s)], key=lambda it: it.good)
    minutes = dict(coverage_of(least, from_s, until_s, judged_s))
    coverage = Coverage(**minutes | {present: minutes[present] + 1})
    return Counts(
        camera=camera,
        since_s=from_s,
        mark=mark_of(coverage, counted=bool(totals)),
        coverage=coverage,
        lines=tuple(tallies),
        totals=totals,
    )


def _whole_view(store: Engine, camera: str, from_s: int, until_s: int) -> Tally:
    found = doubts(store, camera, from_s, until_s)
    return Tally(
        good=max(until_s - from_s, 0) // MINUTE_S - sum(doubt.minutes for doubt in found),
        degraded=sum(doubt.minutes for doubt in found if doubt.mark == "degraded"),
    )
