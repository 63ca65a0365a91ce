"""The cameras that have joined, and the controls that the operator has set on each."""

from pydantic import JsonValue
from sqlalchemy import JSON, Engine, String, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from edge.store.schema import Base


class CameraRow(Base):
    __tablename__ = "cameras"

    name: Mapped[str] = mapped_column(String(64), primary_key=True)
    overrides: Mapped[dict[str, JsonValue]] = mapped_column(JSON)


def known_cameras(store: Engine) -> dict[str, dict[str, JsonValue]]:
    """Each camera's overrides, by its name."""
    with store.connect() as connection:
        query = select(CameraRow.name, CameraRow.overrides).order_by(CameraRow.name)
        return dict(connection.execute(query).all())


def save_camera(store: Engine, name: str, overrides: dict[str, JsonValue]) -> None:
    with Session(store) as session, session.begin():
        session.merge(CameraRow(name=name, overrides=overrides))


def forget_camera(store: Engine, name: str) -> None:
    with store.begin() as connection:
        connection.execute(delete(CameraRow).where(CameraRow.name == name))
