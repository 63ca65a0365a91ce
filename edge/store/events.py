"""Events, each with its passages: the lines that it crossed and the zones that it stayed in."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Double,
    Engine,
    ForeignKey,
    Index,
    Integer,
    String,
    UniqueConstraint,
    select,
    text,
    tuple_,
)
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.layout import Direction
from common.messages.published import Crossed, Event, Stay
from edge.store.schema import Base
from edge.store.shapes import ShapeRow

SerialId = BigInteger().with_variant(Integer, "sqlite")  # which numbers only an INTEGER by itself
SHOWN_PASSAGES = 90  # of each kind in one event, so that its message always fits
_OPEN = text("end_s IS NULL")


class RunRow(Base):
    """One session of a camera's daemon."""

    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("camera", "session"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    camera: Mapped[str] = mapped_column(String(64))
    session: Mapped[str] = mapped_column(String(64))
    through: Mapped[int] = mapped_column(BigInteger)  # the highest entry stored
    latest_s: Mapped[float] = mapped_column(Double)  # the latest time that it has spoken of


class EventRow(Base):
    __tablename__ = "events"
    # Each choice of filters has an index in the order of the list, so no page sorts or scans.
    __table_args__ = (
        UniqueConstraint("run_id", "number"),
        Index("ix_events_time", "start_s", "id"),
        Index("ix_events_camera", "camera", "start_s", "id"),
        Index("ix_events_class", "class_name", "start_s", "id"),
        Index("ix_events_camera_class", "camera", "class_name", "start_s", "id"),
        Index("ix_events_open", "camera", "end_s", sqlite_where=_OPEN, postgresql_where=_OPEN),
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    number: Mapped[int] = mapped_column(BigInteger)
    camera: Mapped[str] = mapped_column(String(64))
    class_name: Mapped[str] = mapped_column(String(32))
    score: Mapped[float] = mapped_column(Double)
    start_s: Mapped[float] = mapped_column(Double)
    end_s: Mapped[float | None] = mapped_column(Double)
    lost: Mapped[bool]
    placed: Mapped[bool]

    def as_message(self, crossings: Sequence[Crossed] = (), stays: Sequence[Stay] = ()) -> Event:
        return Event(
            camera=self.camera,
            id=self.id,
            label=self.class_name,
            score=self.score,
            start_s=self.start_s,
            end_s=self.end_s,
            lost=self.lost,
            placed=self.placed,
            crossings=tuple(crossings[:SHOWN_PASSAGES]),
            zones=tuple(stays[:SHOWN_PASSAGES]),
        )


class PassageRow(Base):
    __tablename__ = "passages"
    __table_args__ = (
        Index("ix_passages_shape", "shape_id", "start_s", "event_id"),
        Index("ix_passages_class", "shape_id", "class_name", "start_s", "event_id", "direction"),
        Index("ix_passages_way", "shape_id", "direction", "start_s", "event_id", "class_name"),
    )

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    event_id: Mapped[int] = mapped_column(SerialId, ForeignKey("events.id"), index=True)
    shape_id: Mapped[int] = mapped_column(ForeignKey("shapes.id"))
    start_s: Mapped[float] = mapped_column(Double)  # the event's, to list them in its order
    class_name: Mapped[str] = mapped_column(String(32))  # as it was counted
    at_s: Mapped[float] = mapped_column(Double)
    direction: Mapped[Direction | None] = mapped_column(String(8))  # over a line
    dwell_s: Mapped[float | None] = mapped_column(Double)  # in a zone


class Search(NamedTuple):
    camera: str | None = None
    class_name: str | None = None
    shape_id: int | None = None  # which implies its camera
    direction: Direction | None = None  # over that shape
    from_s: float = 0
    until_s: float = 2**40


def find_events(store: Engine, search: Search, before_id: int | None, limit: int) -> list[Event]:
    """Newest first, starting after the event `before_id`."""
    table: Any = EventRow if search.shape_id is None else PassageRow
    event_id = EventRow.id if search.shape_id is None else PassageRow.event_id
    wanted: dict[str, object] = {"class_name": search.class_name}
    if search.shape_id is None:
        wanted |= {"camera": search.camera}
    else:
        wanted |= {"shape_id": search.shape_id, "direction": search.direction}
    query = select(event_id, table.start_s).distinct()
    query = query.filter_by(**{name: value for name, value in wanted.items() if value is not None})
    with Session(store) as session:
        # One upper bound, since SQLite would search by either and scan for the other.
        bound = (search.until_s, 0)
        if before_id is not None:
            last = session.get(EventRow, before_id)
            bound = min(bound, (last.start_s, last.id)) if last else (0, 0)
        query = query.where(table.start_s >= search.from_s, tuple_(table.start_s, event_id) < bound)
        ids = session.scalars(query.order_by(table.start_s.desc(), event_id.desc()).limit(limit))
        rows = session.scalars(select(EventRow).where(EventRow.id.in_(ids.all()))).all()
        return describe(session, sorted(rows, key=lambda row: (-row.start_s, -row.id)))


def describe(session: Session, rows: Sequence[EventRow]) -> list[Event]:
    crossings: defaultdict[int, list[Crossed]] = defaultdict(list)
    stays: defaultdict[int, list[Stay]] = defaultdict(list)
    query = select(PassageRow, ShapeRow.name).join(ShapeRow).order_by(PassageRow.at_s)
    for one, name in session.execute(query.where(PassageRow.event_id.in_(row.id for row in rows))):
        if one.direction:
            crossed = Crossed(line=name, direction=one.direction, at_s=one.at_s)
            crossings[one.event_id].append(crossed)
        else:
            stays[one.event_id].append(Stay(zone=name, dwell_s=one.dwell_s))
    return [row.as_message(crossings[row.id], stays[row.id]) for row in rows]
