"""What the operator has drawn on each camera's picture."""

from typing import Any

from sqlalchemy import JSON, Engine, String, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from edge.store.schema import Base


class LayoutRow(Base):
    __tablename__ = "layouts"

    camera: Mapped[str] = mapped_column(String(64), primary_key=True)
    shapes: Mapped[dict[str, Any]] = mapped_column(JSON)


def cameras_that_count(store: Engine) -> set[str]:
    """Those with a line or a zone, which must look at every frame."""
    with Session(store) as session:
        rows = session.scalars(select(LayoutRow))
        return {row.camera for row in rows if row.shapes.get("lines") or row.shapes.get("zones")}
