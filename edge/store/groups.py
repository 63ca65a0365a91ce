"""The groups that the operator has formed."""

from collections.abc import Iterable

from pydantic import JsonValue
from sqlalchemy import JSON, Engine, String, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.messages.summaries import Group
from edge.store.schema import Base


class GroupRow(Base):
    __tablename__ = "camera_groups"

    name: Mapped[str] = mapped_column(String(64), primary_key=True)
    definition: Mapped[dict[str, JsonValue]] = mapped_column(JSON)


def read_groups(store: Engine) -> list[Group]:
    with Session(store) as session:
        definitions = session.scalars(select(GroupRow.definition).order_by(GroupRow.name))
        return [Group.model_validate(definition) for definition in definitions]


def save_groups(store: Engine, groups: Iterable[Group]) -> None:
    """Replace them all."""
    with Session(store) as session, session.begin():
        session.execute(delete(GroupRow))
        session.add_all(GroupRow(name=g.name, definition=g.model_dump(mode="json")) for g in groups)
