"""Counts as CSV, in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import Any, get_args

from common.layout import Direction
from dashboard.counting.study import Study
from edge.counting.periods import Step
from edge.store.tallies import COVERAGE, Tally, by_bin_and_class, total

BYTE_ORDER_MARK = "\ufeff"  # without it Excel takes UTF-8 for a local code page
NOTHING = Tally()
DIRECTIONS = get_args(Direction)
ZONE_FIGURES = ("visits", "mean_dwell_s", "mean_occupancy")
MARKS = ("mark", "good_minutes", "degraded_minutes", "missing_minutes")
# Where a semicolon is the separator, a cell begins after one too.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')

Row = Sequence[object]


def as_text(name: str) -> str:
    """An apostrophe keeps a cell from being read as a formula."""
    return _FORMULA.sub("'", name)


def csv_chunks(study: Study, step: Step) -> Iterator[str]:
    """One row for each bin, class and direction, so that the column of counts sums to the total."""
    shape = study.shape
    subject = as_text(shape.camera), as_text(shape.name)
    figures = ("direction", "count") if shape.kind == "line" else ZONE_FIGURES
    header = ("start", "end", "offset", "camera", shape.kind, "class", *figures, *MARKS)
    yield BYTE_ORDER_MARK + _written([header])
    counted = sorted(study.classes().keys() - {COVERAGE})
    names = [study.class_name] if study.class_name else counted or ["all"]
    for cuts in study.batches(step):
        bins = zip(pairwise(cuts), by_bin_and_class(study.store, shape.id, cuts), strict=True)
        rows = (_bin_rows(study, subject, span, classes, names) for span, classes in bins)
        yield _written(chain.from_iterable(rows))
    yield _written(_unplaced_rows(study, subject))


def _bin_rows(
    study: Study, subject: Row, span: tuple[int, int], classes: dict[str, Tally], names: list[str]
) -> Iterator[Row]:
    start, end = (datetime.fromtimestamp(time_s, study.zone).isoformat(" ") for time_s in span)
    opening = start[:16], end[:16], f"UTC{start[19:]}", *subject
    watch = study.watch(total(classes.values()), *span)
    marks = watch.mark, watch.coverage.good, watch.coverage.degraded, watch.coverage.missing
    for name in names:
        for cells in _cells(study, study.figures(classes.get(name, NOTHING), watch)):
            yield *opening, name, *cells, *marks


def _unplaced_rows(study: Study, subject: Row) -> Iterator[Row]:
    for name, tally in study.classes(placed=False).items():
        if study.class_name in (None, name):
            for cells in _cells(study, tally._asdict()):
                yield "unknown", "unknown", "", *subject, name, *cells, "degraded", "", "", ""


def _cells(study: Study, figures: dict[str, Any]) -> list[Row]:
    if study.shape.kind == "zone":
        return [[figures.get(name) for name in ZONE_FIGURES]]
    return [(direction, figures.get(direction)) for direction in DIRECTIONS]


def _written(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
