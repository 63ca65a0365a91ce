"""The Counts page, its export and its printable report."""

from flask import Response

from dashboard.counting.arguments import ClassName, Day, ShapeId, SmallId, find_shape
from dashboard.counting.export import csv_chunks
from dashboard.counting.study import Bin, Peak, Study, Totals
from dashboard.feature import Feature, Page
from dashboard.paging import DEFAULT_LIMIT, Cursor, Limit, Paged, paged
from dashboard.site import Site
from edge.counting.periods import Step
from edge.store.changes import Change, changes_between
from edge.store.shapes import Shape, ShapeRow, read_shapes

feature = Feature(
    pages=[
        Page("/counts", "Counts", "counts/page.js", "counts/counts.css", menu_order=10),
        Page("/counts/report", "Report", "counts/report.js", "counts/counts.css"),
    ]
)


def _study(site: Site, shape: int, first: Day, last: Day, class_name: str | None = None) -> Study:
    return Study(site.store, find_shape(site.store, shape), first, last, class_name)


@feature.route("GET", "/api/shapes")
def list_shapes(site: Site, cursor: SmallId = 0, limit: Limit = DEFAULT_LIMIT) -> Paged[Shape]:
    """Every line and zone that there has been, oldest first."""
    found = read_shapes(site.store, ShapeRow.id > cursor, limit=limit + 1)
    return paged(found, limit, lambda shape: shape.id)


@feature.route("GET", "/api/counts")
def list_bins(
    site: Site,
    shape: ShapeId,
    first_day: Day = None,
    last_day: Day = None,
    by: Step = "hour",
    class_name: ClassName | None = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Paged[Bin]:
    """A line's or zone's figures for each quarter, hour or day that has begun, oldest first."""
    bins = _study(site, shape, first_day, last_day, class_name).bins(by, cursor or 0)
    return paged(bins, limit, lambda one: one.end_s)


@feature.route("GET", "/api/counts/totals")
def get_totals(
    site: Site,
    shape: ShapeId,
    first_day: Day = None,
    last_day: Day = None,
    class_name: ClassName | None = None,
) -> Totals:
    """Its figures over the whole period, and by class. The period is today unless it is given."""
    return _study(site, shape, first_day, last_day, class_name).totals()


@feature.route("GET", "/api/counts/peaks")
def list_peaks(
    site: Site,
    shape: ShapeId,
    first_day: Day = None,
    last_day: Day = None,
    class_name: ClassName | None = None,
) -> list[Peak]:
    """The peak hour of each morning and afternoon, in at most 31 days."""
    return list(_study(site, shape, first_day, last_day, class_name).peaks())


@feature.route("GET", "/api/counts.csv", media_type="text/csv")
def export_counts(
    site: Site,
    shape: ShapeId,
    first_day: Day = None,
    last_day: Day = None,
    by: Step = "hour",
    class_name: ClassName | None = None,
) -> Response:
    """A row for each bin, class and direction, with its mark. An unknown count is left empty."""
    study = _study(site, shape, first_day, last_day, class_name)
    name = f"tandem-{study.shape.kind}-{shape}-{study.first_day}-to-{study.last_day}.csv"
    return Response(
        csv_chunks(study, by), headers={"Content-Disposition": f"attachment; filename={name}"}
    )


@feature.route("GET", "/api/counts/changes")
def list_changes(
    site: Site,
    shape: ShapeId,
    first_day: Day = None,
    last_day: Day = None,
    cursor: SmallId = 0,
    limit: Limit = DEFAULT_LIMIT,
) -> Paged[Change]:
    """Every change of its camera's layout, policy or view, or of the detector, oldest first."""
    study = _study(site, shape, first_day, last_day)
    span = study.from_s, study.until_s
    found = changes_between(site.store, study.shape.camera, *span, cursor, limit + 1)
    return paged(found, limit, lambda change: change.id)
