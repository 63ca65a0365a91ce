"""Each shape's sums by class, for every quarter of an hour and every hour.

Both are cut by UTC. Every time zone's hours and days are made of whole quarters, so the site can
change its zone and nothing is summed again. A long period is read by the hour, and by the
quarter only where one of its bins begins within an hour.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Double, Engine, ForeignKey, String, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Mapped, QueryableAttribute, Session, mapped_column

from edge.store.schema import Base

MINUTE_S, QUARTER_S, HOUR_S, DAY_S = 60, 900, 3600, 86400
UNPLACED = 0  # the span of what happened at an unknown time before its row's start
COVERAGE = ""  # the class of the rows that count minutes


class TallyRow(Base):
    __tablename__ = "tallies"
    __table_args__ = ({"sqlite_with_rowid": False},)  # so a period's rows lie together

    shape_id: Mapped[int] = mapped_column(ForeignKey("shapes.id"), primary_key=True)
    span_s: Mapped[int] = mapped_column(primary_key=True)
    start_s: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    class_name: Mapped[str] = mapped_column(String(32), primary_key=True)
    forward: Mapped[int]
    backward: Mapped[int]
    visits: Mapped[int]
    dwell_s: Mapped[float] = mapped_column(Double)
    occupied_s: Mapped[float] = mapped_column(Double)
    good: Mapped[int]
    degraded: Mapped[int]


class Tally(NamedTuple):
    forward: int = 0
    backward: int = 0
    visits: int = 0  # that began in the span
    dwell_s: float = 0  # of those visits, to their ends
    occupied_s: float = 0  # the parts of all visits that lie in the span
    good: int = 0  # minutes
    degraded: int = 0


def total(tallies: Iterable[Sequence[Any]]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))


class Additions:
    """What one transaction adds, gathered so that each row is written once."""

    def __init__(self) -> None:
        self._sums: defaultdict[tuple[int, int, int, str], Counter[str]] = defaultdict(Counter)

    def add(
        self, shape_id: int, at_s: float, class_name: str, placed: bool = True, **amounts: float
    ) -> None:
        for span_s in (QUARTER_S, HOUR_S) if placed else (UNPLACED,):
            start_s = floor_to(at_s, span_s or 1)
            self._sums[shape_id, span_s, start_s, class_name].update(amounts)

    def write(self, session: Session) -> None:
        if not self._sums:
            return
        table = Base.metadata.tables[TallyRow.__tablename__]
        is_sqlite = session.get_bind().dialect.name == "sqlite"
        insert = sqlite.insert(table) if is_sqlite else postgresql.insert(table)
        keys = table.primary_key.columns.keys()
        added = {name: table.c[name] + insert.excluded[name] for name in Tally._fields}
        rows = [
            dict(zip(keys, key, strict=True)) | {name: sums[name] for name in Tally._fields}
            for key, sums in self._sums.items()
        ]
        session.execute(insert.on_conflict_do_update(index_elements=keys, set_=added), rows)


def floor_to(time_s: float, span_s: int) -> int:
    return int(time_s // span_s) * span_s


def pieces(from_s: float, until_s: float, span_s: int) -> Iterator[tuple[int, float]]:
    """The start of each span that the range reaches into, and how many of its seconds it takes."""
    for start_s in range(floor_to(from_s, span_s), floor_to(until_s, span_s) + 1, span_s):
        if (taken_s := min(until_s, start_s + span_s) - max(from_s, start_s)) > 0:
            yield start_s, taken_s


def by_bin(
    store: Engine, shape_id: int, edges: Sequence[int], class_name: str | None = None
) -> list[Tally]:
    """A tally between each two `edges`, which are whole quarters: of one class, or of all."""
    only = [TallyRow.class_name.in_([class_name, COVERAGE])] if class_name else []
    bins: list[list[Any]] = [[] for _ in edges[1:]]
    for row in _sums(store, shape_id, _spans(edges), [TallyRow.start_s], *only):
        bins[bisect_right(edges, row[0]) - 1].append(row[1:])
    return [total(rows) for rows in bins]


def by_bin_and_class(store: Engine, shape_id: int, edges: Sequence[int]) -> list[dict[str, Tally]]:
    bins: list[dict[str, Tally]] = [{} for _ in edges[1:]]
    keys = [TallyRow.start_s, TallyRow.class_name]
    for start_s, *row in _sums(store, shape_id, _spans(edges), keys):
        _merge(bins[bisect_right(edges, start_s) - 1], row)
    return bins


def by_class(
    store: Engine, shape_id: int, from_s: int, until_s: int, placed: bool = True
) -> dict[str, Tally]:
    spans = _spans([from_s, until_s]) if placed else [_span(UNPLACED, from_s, until_s)]
    classes: dict[str, Tally] = {}
    for row in _sums(store, shape_id, spans, [TallyRow.class_name]):
        _merge(classes, row)
    return classes


def _merge(classes: dict[str, Tally], row: Sequence[Any]) -> None:
    name, *sums = row
    classes[name] = total([classes[name], sums]) if name in classes else Tally(*sums)


def _span(span_s: int, from_s: int, until_s: int) -> ColumnElement[bool]:
    return (TallyRow.span_s == span_s) & TallyRow.start_s.between(from_s, until_s - 1)


def _spans(edges: Sequence[int]) -> list[ColumnElement[bool]]:
    """Rows that tile the period, with none across an edge."""
    cut = {floor_to(edge, HOUR_S) for edge in edges if edge % HOUR_S}
    hours = _span(HOUR_S, edges[0], edges[-1])
    if not cut:
        return [hours]
    quarters = [
        start_s
        for hour_s in cut
        for start_s in range(max(hour_s, edges[0]), min(hour_s + HOUR_S, edges[-1]), QUARTER_S)
    ]
    return [
        hours & TallyRow.start_s.not_in(cut),
        (TallyRow.span_s == QUARTER_S) & TallyRow.start_s.in_(quarters),
    ]


def _sums(
    store: Engine,
    shape_id: int,
    spans: Iterable[ColumnElement[bool]],
    keys: Sequence[QueryableAttribute[Any]],
    *conditions: ColumnElement[bool],
) -> list[Sequence[Any]]:
    sums = [func.sum(getattr(TallyRow, name)) for name in Tally._fields]
    query = select(*keys, *sums).where(TallyRow.shape_id == shape_id, *conditions).group_by(*keys)
    with store.connect() as connection:
        return [row for span in spans for row in connection.execute(query.where(span)).all()]
