"""The Events page: one entry for each object, with its snapshot."""

from flask import Response
from werkzeug.exceptions import BadRequest, NotFound

from common.layout import Direction
from common.messages.published import Event
from common.topics import CameraName
from dashboard.counting.arguments import ClassName, Instant, ShapeId, find_shape, unix_range
from dashboard.counting.present import Present
from dashboard.feature import Feature, Page
from dashboard.paging import DEFAULT_LIMIT, Cursor, Limit, Paged, RowId, paged
from dashboard.routes import Model
from dashboard.site import Site
from edge.store.events import Search, find_events
from edge.store.snapshots import snapshot_file, snapshots_of

feature = Feature(
    pages=[Page("/events", "Events", "events/page.js", "events/events.css", menu_order=20)]
)


class Likeness(Model):
    path: str
    """Where the JPEG is served."""
    number: int
    """It rises when a better picture takes this one's place."""
    box: list[float]
    """The object's left, top, right and bottom, as fractions of the picture."""


class StoredEvent(Event):
    in_view: bool  # with no `end_s`, false means that the camera cannot tell
    snapshot: Likeness | None


@feature.route("GET", "/api/events")
def list_events(
    site: Site,
    camera: CameraName | None = None,
    class_name: ClassName | None = None,
    shape: ShapeId | None = None,
    direction: Direction | None = None,
    since: Instant | None = None,
    until: Instant | None = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Paged[StoredEvent]:
    """Events by their start, newest first. `shape` keeps those that crossed or visited it."""
    passed = None if shape is None else find_shape(site.store, shape)
    if direction and not (passed and passed.kind == "line"):
        raise BadRequest("a direction needs a line as `shape`")
    if passed and camera not in (None, passed.camera):
        raise BadRequest(f"that {passed.kind} belongs to another camera")
    search = Search(camera, class_name, shape, direction, *unix_range(site.store, since, until))
    events = find_events(site.store, search, cursor, limit + 1)
    likenesses = {
        key: Likeness(path=f"/api/events/{key}/snapshot", number=row.number, box=row.box)
        for key, row in snapshots_of(site.store, [event.id for event in events]).items()
        if snapshot_file(site.settings.data_folder, key).exists()  # its row is written first
    }
    seeing = {name for name, it in site[Present].scenes().items() if it.objects is not None}
    stored = (
        StoredEvent(
            **dict(event),
            in_view=event.end_s is None and event.camera in seeing,
            snapshot=likenesses.get(event.id),
        )
        for event in events
    )
    return paged(stored, limit, lambda event: event.id)


@feature.route("GET", "/api/events/<event_id>/snapshot", media_type="image/jpeg")
def get_snapshot(site: Site, event_id: RowId) -> Response:
    """An event's best picture, until it expires or is erased."""
    try:
        return Response(snapshot_file(site.settings.data_folder, event_id).read_bytes())
    except FileNotFoundError:
        raise NotFound(f"event {event_id} has no snapshot") from None
