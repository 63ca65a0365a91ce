"""Changes that bear on the counts, so that a report can say when its method changed."""

import time
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Double, Engine, String, Text, or_, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from edge.store.schema import Base

Kind = Literal["line", "policy", "detector", "view"]


class ChangeRow(Base):
    __tablename__ = "changes"

    id: Mapped[int] = mapped_column(primary_key=True)
    at_s: Mapped[float] = mapped_column(Double, index=True)
    camera: Mapped[str | None] = mapped_column(String(64))
    kind: Mapped[Kind] = mapped_column(String(16))
    text: Mapped[str] = mapped_column(Text)


@dataclass(frozen=True)
class Change:
    id: int
    at_s: float
    camera: str | None
    kind: Kind
    text: str


def new_change(camera: str | None, kind: Kind, text: str) -> ChangeRow:
    """A change made just now. With no `camera`, it bears on all."""
    return ChangeRow(at_s=time.time(), camera=camera, kind=kind, text=text)


def record_change(store: Engine, camera: str | None, kind: Kind, text: str) -> None:
    with Session(store) as session, session.begin():
        session.add(new_change(camera, kind, text))


def latest_change(store: Engine, camera: str | None, kind: Kind, prefix: str = "") -> str | None:
    """The text of the latest change of this kind that starts with `prefix`."""
    query = select(ChangeRow.text).filter_by(camera=camera, kind=kind)
    query = query.where(ChangeRow.text.startswith(prefix, autoescape=True))
    with store.connect() as connection:
        return connection.scalar(query.order_by(ChangeRow.id.desc()).limit(1))


def changes_between(
    store: Engine, camera: str, from_s: float, until_s: float, after_id: int, limit: int
) -> list[Change]:
    query = select(ChangeRow).where(
        or_(ChangeRow.camera == camera, ChangeRow.camera.is_(None)),
        ChangeRow.at_s >= from_s,
        ChangeRow.at_s < until_s,
        ChangeRow.id > after_id,
    )
    with Session(store) as session:
        rows = session.scalars(query.order_by(ChangeRow.id).limit(limit))
        return [Change(row.id, row.at_s, row.camera, row.kind, row.text) for row in rows]
