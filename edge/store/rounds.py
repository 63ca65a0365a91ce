"""The record of federated learning's rounds."""

import time
from typing import Any

from sqlalchemy import JSON, Double, Engine, delete, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from edge.store.schema import Base

KEPT_ROUNDS = 2000


class RoundRow(Base):
    __tablename__ = "learning_rounds"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a number is never used twice

    id: Mapped[int] = mapped_column(primary_key=True)
    opened_s: Mapped[float] = mapped_column(Double, default=time.time)
    duration_s: Mapped[float | None] = mapped_column(Double)  # None until it has finished
    base: Mapped[int]  # the version that it started from
    version: Mapped[int | None]  # the one that it made
    cameras: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)  # what came of each
    rewards: Mapped[dict[str, float]] = mapped_column(JSON)  # each one's, since the round before


def open_round(store: Engine, base: int, rewards: dict[str, float]) -> int:
    with Session(store) as session, session.begin():
        session.add(row := RoundRow(base=base, rewards=rewards))
        session.flush()
        session.execute(delete(RoundRow).where(RoundRow.id <= row.id - KEPT_ROUNDS))
        return row.id


def close_round(store: Engine, number: int, **results: Any) -> None:
    with store.begin() as connection:
        connection.execute(update(RoundRow).filter_by(id=number).values(**results))


def rounds(store: Engine, before: int | None, limit: int) -> list[RoundRow]:
    """Newest first."""
    query = select(RoundRow).order_by(RoundRow.id.desc()).limit(limit)
    with Session(store) as session:
        return list(session.scalars(query if before is None else query.where(RoundRow.id < before)))
