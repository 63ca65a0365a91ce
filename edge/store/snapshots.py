"""Which events have a picture, and the ranges of time whose pictures have been erased."""

from collections.abc import Collection, Sequence
from pathlib import Path

from sqlalchemy import JSON, BigInteger, ColumnElement, Double, Engine, ForeignKey, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.messages.counting import Snapshot
from edge.store.events import EventRow, RunRow, SerialId
from edge.store.schema import Base

FILES_IN_A_FOLDER = 1000


class SnapshotRow(Base):
    __tablename__ = "snapshots"

    event_id: Mapped[int] = mapped_column(SerialId, ForeignKey("events.id"), primary_key=True)
    number: Mapped[int] = mapped_column(BigInteger)
    # A camera does not say when it took the picture. It was between these.
    earliest_s: Mapped[float] = mapped_column(Double)
    latest_s: Mapped[float] = mapped_column(Double, index=True)
    box: Mapped[list[float]] = mapped_column(JSON)


class ErasureRow(Base):
    """It is kept, since pictures of its range may still be waiting on a camera."""

    __tablename__ = "erasures"

    id: Mapped[int] = mapped_column(primary_key=True)
    from_s: Mapped[float] = mapped_column(Double)
    until_s: Mapped[float] = mapped_column(Double)
    ordered_s: Mapped[float] = mapped_column(Double)
    finished: Mapped[bool]

    @property
    def covers(self) -> ColumnElement[bool]:
        return (SnapshotRow.earliest_s < self.until_s) & (SnapshotRow.latest_s >= self.from_s)


def snapshot_file(data_folder: Path, event_id: int) -> Path:
    return data_folder / "snapshots" / str(event_id // FILES_IN_A_FOLDER) / f"{event_id}.jpg"


def admit_snapshot(store: Engine, snapshot: Snapshot, now_s: float, oldest_s: float) -> int | None:
    """Store its row and give its event's id, unless it is outdone, expired, erased or stray."""
    query = select(EventRow).join(RunRow).where(EventRow.number == snapshot.event)
    query = query.where(RunRow.camera == snapshot.camera, RunRow.session == snapshot.session)
    with Session(store) as session, session.begin():
        if (event := session.scalar(query)) is None:
            return None
        row = SnapshotRow(
            event_id=event.id,
            number=snapshot.number,
            earliest_s=event.start_s if event.placed else 0,
            latest_s=now_s if event.end_s is None else event.end_s,
            box=list(snapshot.box.edges),
        )
        erased = select(ErasureRow.id).where(
            ErasureRow.from_s <= row.latest_s,
            ErasureRow.until_s > row.earliest_s,
            ErasureRow.ordered_s > row.earliest_s,
        )
        former = session.get(SnapshotRow, event.id)
        outdone = former and former.number > row.number
        if outdone or row.latest_s < oldest_s or session.scalar(erased.limit(1)):
            return None
        session.merge(row)
        return event.id


def snapshots_of(store: Engine, event_ids: Collection[int]) -> dict[int, SnapshotRow]:
    with Session(store) as session:
        rows = session.scalars(select(SnapshotRow).where(SnapshotRow.event_id.in_(event_ids)))
        return {row.event_id: row for row in rows}


def oldest_snapshots(store: Engine, chosen: ColumnElement[bool], limit: int) -> Sequence[int]:
    query = select(SnapshotRow.event_id).where(chosen).order_by(SnapshotRow.latest_s)
    with store.connect() as connection:
        return connection.scalars(query.limit(limit)).all()


def delete_snapshots(store: Engine, event_ids: Collection[int]) -> None:
    with store.begin() as connection:
        connection.execute(delete(SnapshotRow).where(SnapshotRow.event_id.in_(event_ids)))


def save_erasure(store: Engine, erasure: ErasureRow) -> None:
    with Session(store) as session, session.begin():
        session.merge(erasure)


def read_erasures(
    store: Engine, *conditions: ColumnElement[bool], limit: int
) -> Sequence[ErasureRow]:
    """Newest first."""
    query = select(ErasureRow).where(*conditions).order_by(ErasureRow.id.desc()).limit(limit)
    with Session(store) as session:
        return session.scalars(query).all()
