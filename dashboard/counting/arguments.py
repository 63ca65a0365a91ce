"""What the routes of counts and events are asked with."""

from datetime import date, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field
from sqlalchemy import Engine
from werkzeug.exceptions import NotFound

from common.classes import CLASS_NAMES, class_ids
from common.errors import TandemError
from edge.store.preferences import read_preferences
from edge.store.shapes import Shape, ShapeRow, read_shapes

LATEST_S = 2**33 - 1  # the most that a message's `UnixTime` takes

SmallId = Annotated[int, Field(ge=0, lt=2**31)]
ShapeId = Annotated[SmallId, Field(description="The `id` of a line or zone in /api/shapes.")]
ClassName = Annotated[
    str,
    Field(max_length=32, description="One of COCO's names, such as car."),
    AfterValidator(lambda name: CLASS_NAMES[class_ids([name])[0]]),
]
Day = Annotated[
    date | None,
    Field(ge=date(2000, 1, 1), lt=date(2200, 1, 1), description="In the site's time zone."),
]
Instant = Annotated[
    datetime, Field(description="Unix seconds or ISO 8601. With no offset it is the site's time.")
]


def find_shape(store: Engine, shape_id: int) -> Shape:
    for shape in read_shapes(store, ShapeRow.id == shape_id):
        return shape
    raise NotFound(f"there is no line or zone {shape_id}")


def unix_range(
    store: Engine, since: datetime | None, until: datetime | None
) -> tuple[float, float]:
    """A time that daylight saving repeats is read so that the range holds both."""
    zone = ZoneInfo(read_preferences(store).time_zone)

    def readings(instant: datetime) -> list[float]:
        return [
            instant.replace(tzinfo=instant.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)
        ]

    from_s = max(min(readings(since)), 0) if since else 0
    until_s = min(max(readings(until)), LATEST_S) if until else LATEST_S
    if until_s <= from_s:
        raise TandemError("The range must end after it starts.")
    return from_s, until_s
