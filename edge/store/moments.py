"""The pictures that summaries are made of. Each row has a file, which its id and time name."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Double, Engine, Index, String, delete, func, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from edge.store.schema import Base


class MomentRow(Base):
    __tablename__ = "moments"
    __table_args__ = (
        Index("ix_moments_camera", "camera", "time_s"),
        Index("ix_moments_in_hourly", "in_hourly", "time_s"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    camera: Mapped[str] = mapped_column(String(64))
    time_s: Mapped[float] = mapped_column(Double, index=True)
    change: Mapped[float] = mapped_column(Double)
    size_bytes: Mapped[int]
    in_hourly: Mapped[bool] = mapped_column(default=False)  # its hour's summary has been ordered


class Stored(NamedTuple):
    id: int
    camera: str
    time_s: float
    change: float
    size_bytes: int


def add_moments(store: Engine, rows: Sequence[MomentRow]) -> None:
    """Store `rows`, which gain their ids."""
    with Session(store, expire_on_commit=False) as session, session.begin():
        session.add_all(rows)


def read_moments(
    store: Engine,
    from_s: float,
    until_s: float,
    cameras: Collection[str] = (),
    limit: int | None = None,
) -> Iterator[Stored]:
    """Those of `cameras`, or of all, oldest first. Only a few are in memory at a time."""
    columns = [getattr(MomentRow, name) for name in Stored._fields]
    query = select(*columns).where(_within(from_s, until_s, cameras)).order_by(MomentRow.time_s)
    with store.connect() as connection:
        rows = connection.execution_options(yield_per=1000).execute(query.limit(limit))
        yield from map(Stored._make, rows)


def delete_moments(store: Engine, ids: Collection[int]) -> None:
    with store.begin() as connection:
        connection.execute(delete(MomentRow).where(MomentRow.id.in_(ids)))


def moments_bytes(store: Engine) -> int:
    with store.connect() as connection:
        return connection.scalar(select(func.sum(MomentRow.size_bytes))) or 0


def oldest_unsummarised(store: Engine) -> tuple[str, float] | None:
    """The camera and time of the oldest picture that no hourly summary has been ordered for."""
    query = select(MomentRow.camera, MomentRow.time_s).filter_by(in_hourly=False)
    with store.connect() as connection:
        row = connection.execute(query.order_by(MomentRow.time_s).limit(1)).first()
    return (row.camera, row.time_s) if row else None


def mark_moments(
    store: Engine, from_s: float, until_s: float, cameras: Collection[str], *, in_hourly: bool
) -> None:
    with store.begin() as connection:
        chosen = update(MomentRow).where(_within(from_s, until_s, cameras))
        connection.execute(chosen.values(in_hourly=in_hourly))


def count_moments(
    store: Engine, camera: str, from_s: float, until_s: float, bins: int
) -> list[int]:
    """How many pictures `camera` has in each of `bins` equal parts of the range."""
    place = func.floor((MomentRow.time_s - from_s) * bins / (until_s - from_s)).label("place")
    query = select(place, func.count()).where(_within(from_s, until_s, [camera])).group_by(place)
    counts = [0] * bins
    with store.connect() as connection:
        for index, count in connection.execute(query):
            counts[min(int(index), bins - 1)] += count
    return counts


def _within(from_s: float, until_s: float, cameras: Collection[str]) -> ColumnElement[bool]:
    in_range = (MomentRow.time_s >= from_s) & (MomentRow.time_s < until_s)
    return in_range & MomentRow.camera.in_(cameras) if cameras else in_range
