"""The Settings page: the site's time zone, what pictures are kept, and erasing them."""

import shutil

from pydantic import JsonValue

from common.messages.preferences import ChangePreferences, Erase, Preferences, time_zones
from dashboard.counting.arguments import Instant, SmallId, unix_range
from dashboard.feature import Addition, Feature, Page
from dashboard.fleet import Fleet
from dashboard.paging import DEFAULT_LIMIT, Limit, Paged, paged
from dashboard.routes import Model
from dashboard.site import Site
from edge.store.moments import read_moments
from edge.store.preferences import checked_changes, read_preferences
from edge.store.snapshots import ErasureRow, read_erasures

feature = Feature(
    pages=[Page("/settings", "Settings", "preferences/page.js", menu_order=90)],
    additions=[Addition("/", "preferences/offer.js")],
)


class SitePreferences(Preferences):
    chosen: list[str]  # the fields that the operator has set
    free_bytes: int  # on the data folder's disk


class Range(Model):
    since: Instant
    until: Instant


class Erasure(Model):
    id: int
    from_s: float
    until_s: float
    finished: bool
    """Whether the range's snapshots and summaries are gone."""


@feature.route("GET", "/api/preferences")
def get_preferences(site: Site) -> SitePreferences:
    """The site's preferences, and its free space."""
    preferences = read_preferences(site.store)
    return SitePreferences(
        **dict(preferences),
        chosen=sorted(preferences.model_fields_set),
        free_bytes=shutil.disk_usage(site.settings.data_folder).free,
    )


@feature.route("PATCH", "/api/preferences")
def change_preferences(site: Site, fleet: Fleet, body: dict[str, JsonValue]) -> SitePreferences:
    """Change some of them. Pictures that the new values do not allow are erased at once."""
    changes = checked_changes(body)
    fleet.ask_edge(
        ChangePreferences(changes=changes),
        lambda: (
            changes.items() <= read_preferences(site.store).model_dump(exclude_unset=True).items()
        ),
    )
    return get_preferences(site)


@feature.route("GET", "/api/time-zones")
def list_time_zones() -> list[str]:
    """The names that `time_zone` can take."""
    return time_zones()


@feature.route("GET", "/api/erasures")
def list_erasures(
    site: Site, cursor: SmallId = 2**31 - 1, limit: Limit = DEFAULT_LIMIT
) -> Paged[Erasure]:
    """The ranges whose pictures have been erased, newest first."""
    rows = read_erasures(site.store, ErasureRow.id < cursor, limit=limit + 1)
    return paged((_describe(site, row) for row in rows), limit, lambda erasure: erasure.id)


@feature.route("POST", "/api/erasures")
def erase_pictures(site: Site, fleet: Fleet, body: Range) -> Erasure:
    """Erase every snapshot and summary of a range of time. Counts and events stay."""
    from_s, until_s = unix_range(site.store, body.since, body.until)
    last_id = max((row.id for row in read_erasures(site.store, limit=1)), default=0)
    this = ErasureRow.id > last_id, ErasureRow.from_s == from_s, ErasureRow.until_s == until_s
    order = Erase(from_s=from_s, until_s=until_s)
    fleet.ask_edge(order, lambda: read_erasures(site.store, *this, limit=1))
    return _describe(site, read_erasures(site.store, *this, limit=1)[0])


def _describe(site: Site, row: ErasureRow) -> Erasure:
    left = list(read_moments(site.store, row.from_s, min(row.until_s, row.ordered_s), limit=1))
    finished = row.finished and not left
    return Erasure(id=row.id, from_s=row.from_s, until_s=row.until_s, finished=finished)
