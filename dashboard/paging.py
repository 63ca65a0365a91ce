"""Paging by cursor, which costs the same on the last page as on the first."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Annotated, Generic, TypeVar

from pydantic import Field

from dashboard.routes import Model

Item = TypeVar("Item")

DEFAULT_LIMIT = 50
Limit = Annotated[int, Field(ge=1, le=500, description="The most items in one page.")]
RowId = Annotated[int, Field(ge=0, lt=2**63)]
Cursor = Annotated[RowId | None, Field(description="The `next_cursor` of the page before.")]


class Paged(Model, Generic[Item]):
    items: list[Item]
    next_cursor: str | None
    """Pass this as `cursor` for the next page. It is null on the last."""


def paged(items: Iterable[Item], limit: int, cursor_of: Callable[[Item], object]) -> Paged[Item]:
    """The first `limit` of `items`. Fetch one more than that, to show whether a page follows."""
    found = list(islice(items, limit + 1))
    follows = len(found) > limit
    return Paged(
        items=found[:limit], next_cursor=str(cursor_of(found[limit - 1])) if follows else None
    )
