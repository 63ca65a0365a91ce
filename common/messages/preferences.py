"""What the operator chooses for the whole site, and the order to erase pictures."""

from functools import cache
from typing import Annotated, Self
from zoneinfo import available_timezones

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator
from tzlocal import get_localzone_name

from common.messages.codec import Message
from common.topics import Topic

UnixTime = Annotated[float, Field(ge=0, lt=2**33)]  # in seconds, up to the year 2242


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


class Preferences(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    time_zone: str = Field(
        default_factory=lambda: get_localzone_name() or "UTC",
        description="The IANA name of the site's time zone. Unset, the machine's.",
    )
    count_only: bool = Field(False, description="Whether to store no picture at all.")
    keep_pictures_days: int = Field(
        7, ge=1, le=3650, description="How long snapshots and summaries are kept."
    )
    least_free_bytes: int = Field(
        10**9,
        ge=10**8,
        le=10**15,
        description="With less free space than this, the oldest pictures go.",
    )

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in time_zones():
            raise ValueError(f"unknown time zone {name[:64]!r}; give one such as Europe/Lisbon")
        return name


class ChangePreferences(Message):
    """Asks the edge to store new values for some fields of `Preferences`."""

    topic = Topic.CHANGE_PREFERENCES

    changes: dict[str, JsonValue]


class Erase(Message):
    """Asks the edge to erase every picture taken from `from_s` until `until_s`. Counts stay."""

    topic = Topic.ERASE

    from_s: UnixTime
    until_s: UnixTime

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.until_s <= self.from_s:
            raise ValueError("the range must end after it starts")
        return self
