"""The site's preferences. Only those that the operator has set are stored."""

from collections.abc import Mapping

from pydantic import JsonValue, ValidationError
from sqlalchemy import JSON, Engine, String, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.errors import TandemError
from common.messages.preferences import Preferences
from common.validation import explain
from edge.store.schema import Base


class PreferenceRow(Base):
    __tablename__ = "preferences"

    name: Mapped[str] = mapped_column(String(64), primary_key=True)
    value: Mapped[JsonValue] = mapped_column(JSON, nullable=False)


def read_preferences(store: Engine) -> Preferences:
    """`model_fields_set` of the result names those that the operator has set."""
    with Session(store) as session:
        rows = session.scalars(select(PreferenceRow))
        return Preferences.model_validate({row.name: row.value for row in rows})


def checked_changes(changes: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """`changes` as they would be stored, or a `TandemError` that says why not."""
    try:
        return Preferences.model_validate(changes).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise TandemError(explain(error)) from None


def change_preferences(store: Engine, changes: Mapping[str, JsonValue]) -> None:
    with Session(store) as session, session.begin():
        for name, value in checked_changes(changes).items():
            session.merge(PreferenceRow(name=name, value=value))
