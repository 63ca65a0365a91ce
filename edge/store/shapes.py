"""Every line and zone that a camera has had. Counts belong to these, so they outlast a layout."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sqlalchemy import JSON, ColumnElement, Engine, String, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from edge.store.schema import Base

ShapeKind = Literal["line", "zone"]


class ShapeRow(Base):
    __tablename__ = "shapes"
    __table_args__ = (UniqueConstraint("camera", "kind", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    camera: Mapped[str] = mapped_column(String(64))
    kind: Mapped[ShapeKind] = mapped_column(String(8))
    name: Mapped[str] = mapped_column(String(64))
    # The layout versions at which it was drawn, removed, drawn again and so on.
    turns: Mapped[list[int]] = mapped_column(JSON)

    def is_in(self, version: int) -> bool:
        return sum(turn <= version for turn in self.turns) % 2 == 1

    @property
    def drawn(self) -> bool:
        return len(self.turns) % 2 == 1


@dataclass(frozen=True)
class Shape:
    id: int
    camera: str
    kind: ShapeKind
    name: str
    drawn: bool  # it is in the camera's present layout


class CameraShapes:
    """One camera's shapes, within a transaction."""

    def __init__(self, session: Session, camera: str) -> None:
        self._session, self._camera = session, camera

    @cached_property
    def _rows(self) -> dict[tuple[ShapeKind, str], ShapeRow]:
        rows = self._session.scalars(select(ShapeRow).filter_by(camera=self._camera))
        return {(row.kind, row.name): row for row in rows}

    def get(self, kind: ShapeKind, name: str) -> ShapeRow:
        """It is made if missing: a camera may report by a layout that this store never had."""
        if (kind, name) not in self._rows:
            row = ShapeRow(camera=self._camera, kind=kind, name=name, turns=[])
            self._session.add(row)
            self._session.flush()
            self._rows[kind, name] = row
        return self._rows[kind, name]

    def ids_in(self, *versions: int) -> list[int]:
        return [row.id for row in self._rows.values() if all(map(row.is_in, versions))]

    def redraw(self, version: int, drawn: Collection[tuple[ShapeKind, str]]) -> None:
        for kind, name in drawn:
            self.get(kind, name)
        for key, row in self._rows.items():
            if row.drawn != (key in drawn):
                row.turns = [*row.turns, version]


def read_shapes(
    store: Engine, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Shape]:
    """In the order of their first drawing. A forgotten camera's stay, with its counts."""
    query = select(ShapeRow).where(*conditions).order_by(ShapeRow.id).limit(limit)
    with Session(store) as session:
        rows = session.scalars(query)
        return [Shape(row.id, row.camera, row.kind, row.name, row.drawn) for row in rows]
