"""Counts as CSV, in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, get_args

from common.layout import Direction
from dashboard.counting.study import Study
from edge.counting.periods import Step
from edge.store.tallies import COVERAGE, Tally, by_bin_and_class, total

BYTE_ORDER_MARK = "\ufeff"  # without it Excel takes UTF-8 for a local code page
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
    kind = study.shape.kind
    figures = ("direction", "count") if kind == "line" else ZONE_FIGURES
    header = ("start", "end", "offset", "camera", kind, "class", *figures, *MARKS)
    yield BYTE_ORDER_MARK + _written([header])
    counted = sorted(study.classes().keys() - {COVERAGE})
    names = [study.class_name] if study.class_name else counted or ["all"]
    for cuts in study.batches(step):
        bins = zip(pairwise(cuts), by_bin_and_class(study.store, study.shape.id, cuts), strict=True)
        yield _written(row for span, found in bins for row in _bin_rows(study, span, found, names))
    yield _written(_unplaced_rows(study))


def _bin_rows(
    study: Study, span: tuple[int, int], classes: dict[str, Tally], names: Sequence[str]
) -> Iterator[Row]:
    start, end = (datetime.fromtimestamp(time_s, study.zone) for time_s in span)
    when = f"{start:%Y-%m-%d %H:%M}", f"{end:%Y-%m-%d %H:%M}", f"UTC{start.isoformat()[-6:]}"
    whole = total(classes.values())
    for name in names:
        figures = study.figures(classes.get(name, Tally()), whole, *span)
        minutes = figures["coverage"]
        marks = figures["mark"], minutes.good, minutes.degraded, minutes.missing
        yield from ((*when, *cells, *marks) for cells in _cells(study, name, figures))


def _unplaced_rows(study: Study) -> Iterator[Row]:
    for name, tally in study.classes(placed=False).items():
        if study.class_name in (None, name):
            for cells in _cells(study, name, tally._asdict()):
                yield "unknown", "unknown", "", *cells, "degraded", "", "", ""


def _cells(study: Study, class_name: str, figures: dict[str, Any]) -> list[Row]:
    subject = as_text(study.shape.camera), as_text(study.shape.name), class_name
    if study.shape.kind == "zone":
        return [(*subject, *map(figures.get, ZONE_FIGURES))]
    return [(*subject, direction, figures.get(direction)) for direction in get_args(Direction)]


def _written(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
