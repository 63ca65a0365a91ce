"""What the operator has drawn on each camera's picture, and the rest of the camera's order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import JSON, Engine, String, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.layout import Layout, Line, Region
from common.messages.counting import LayoutOrder
from edge.store.changes import new_change
from edge.store.schema import Base
from edge.store.shapes import CameraShapes, ShapeKind


class LayoutRow(Base):
    __tablename__ = "layouts"

    camera: Mapped[str] = mapped_column(String(64), primary_key=True)
    shapes: Mapped[dict[str, Any]] = mapped_column(JSON)
    version: Mapped[int] = mapped_column(default=0)
    count_only: Mapped[bool] = mapped_column(default=False)
    confirmed_shift: Mapped[str | None] = mapped_column(String(32))


def cameras_that_count(store: Engine) -> set[str]:
    """Those with a line or a zone, which must look at every frame."""
    with store.connect() as connection:
        rows = connection.execute(select(LayoutRow.camera, LayoutRow.shapes)).all()
    return {camera for camera, shapes in rows if shapes.get("lines") or shapes.get("zones")}


def read_order(store: Engine, camera: str) -> LayoutOrder:
    with Session(store) as session:
        row = session.get(LayoutRow, camera)
    if row is None:
        return LayoutOrder(camera=camera)
    return LayoutOrder(
        camera=camera,
        version=row.version,
        layout=Layout.model_validate(row.shapes),
        count_only=row.count_only,
        confirmed_shift=row.confirmed_shift,
    )


def read_layout(store: Engine, camera: str) -> Layout:
    return read_order(store, camera).layout


def revise_order(store: Engine, camera: str, **changes: object) -> LayoutOrder:
    """Change some fields. If that alters the order, its version rises and the log says how."""
    old = read_order(store, camera)
    if old.model_copy(update=changes) == old:
        return old
    new = old.model_copy(update=changes | {"version": old.version + 1})
    drawn: list[tuple[ShapeKind, str]] = [("line", line.name) for line in new.layout.lines]
    drawn += [("zone", zone.name) for zone in new.layout.zones]
    fields = new.model_dump(exclude={"layout"})
    with Session(store) as session, session.begin():
        session.merge(LayoutRow(shapes=new.layout.model_dump(mode="json"), **fields))
        CameraShapes(session, camera).redraw(new.version, drawn)
        for text in _differences(old.layout, new.layout):
            session.add(new_change(camera, "line", text))
        if new.confirmed_shift != old.confirmed_shift:
            session.add(new_change(camera, "view", "The shifted view was confirmed."))
    return new


def _differences(old: Layout, new: Layout) -> Iterator[str]:
    for (kinds, old_shapes), (_, new_shapes) in zip(old, new, strict=True):
        kind = kinds.removesuffix("s").replace("_", " ")
        before, after = ({one.name: one for one in shapes} for shapes in (old_shapes, new_shapes))
        for name in before | after:
            if before.get(name) != after.get(name):
                yield f"The {kind} “{name}” was {_verb(before.get(name), after.get(name))}."


def _verb(old: Line | Region | None, new: Line | Region | None) -> str:
    if old is None or new is None:
        return "removed" if old else "drawn"
    if isinstance(old, Line) and isinstance(new, Line):
        ways = (np.subtract(line.end, line.start) for line in (old, new))
        if np.dot(*ways) < 0:
            return "turned round, so that its directions changed places"
    return "moved"
