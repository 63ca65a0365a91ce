"""Summaries, from when they are ordered until they expire. One that is ready has a folder."""

from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, ColumnElement, Double, Engine, String, delete, func, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.messages.summaries import RequestSummary
from edge.store.schema import Base

MAX_WAITING = 16


class State(StrEnum):
    WAITING = "waiting"
    READY = "ready"
    EMPTY = "empty"  # no picture was kept in its range
    FAILED = "failed"


class SummaryRow(Base):
    __tablename__ = "summaries"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    token: Mapped[str] = mapped_column(String(32), unique=True)
    group_name: Mapped[str | None] = mapped_column(String(64))
    cameras: Mapped[list[str]] = mapped_column(JSON)  # none stands for all
    from_s: Mapped[float] = mapped_column(Double)
    until_s: Mapped[float] = mapped_column(Double)
    longest_s: Mapped[float] = mapped_column(Double)
    hourly: Mapped[bool]
    state: Mapped[str] = mapped_column(String(16), default=State.WAITING, index=True)
    problem: Mapped[str | None] = mapped_column(String(256))
    # The times of its first and last pictures. With no pictures, both are when it was ordered.
    first_s: Mapped[float] = mapped_column(Double, index=True)
    last_s: Mapped[float] = mapped_column(Double, index=True)
    length_s: Mapped[float] = mapped_column(Double, default=0)
    size_bytes: Mapped[int] = mapped_column(default=0)
    cards: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)


def add_summary(
    store: Engine, request: RequestSummary, group_name: str | None, now_s: float, *, hourly: bool
) -> None:
    row = SummaryRow(
        **request.model_dump(), group_name=group_name, hourly=hourly, first_s=now_s, last_s=now_s
    )
    with Session(store) as session, session.begin():
        session.add(row)


def find_summaries(
    store: Engine,
    *conditions: ColumnElement[bool],
    order: Any = SummaryRow.id,
    limit: int | None = None,
) -> list[SummaryRow]:
    with Session(store) as session:
        query = select(SummaryRow).where(*conditions).order_by(order).limit(limit)
        return list(session.scalars(query))


def find_summary(store: Engine, token: str) -> SummaryRow | None:
    return next(iter(find_summaries(store, SummaryRow.token == token)), None)


def waiting_summaries(store: Engine) -> list[SummaryRow]:
    return find_summaries(store, SummaryRow.state == State.WAITING)


def summaries_revision(store: Engine) -> str:
    """It changes when a summary is ordered, finished or removed, since ids are never reused."""
    waiting = func.count().filter(SummaryRow.state == State.WAITING)
    with store.connect() as connection:
        figures = connection.execute(select(func.max(SummaryRow.id), func.count(), waiting)).one()
    return "-".join(map(str, figures))


def ready_tokens(store: Engine) -> set[str]:
    with store.connect() as connection:
        return set(connection.scalars(select(SummaryRow.token).filter_by(state=State.READY)))


def update_summary(store: Engine, token: str, **values: Any) -> None:
    with store.begin() as connection:
        connection.execute(update(SummaryRow).filter_by(token=token).values(values))


def delete_summary(store: Engine, token: str) -> None:
    with store.begin() as connection:
        connection.execute(delete(SummaryRow).filter_by(token=token))


def summaries_bytes(store: Engine) -> int:
    with store.connect() as connection:
        return connection.scalar(select(func.sum(SummaryRow.size_bytes))) or 0
