"""The Summaries page: when each camera saw something, and the videos made of it."""

import secrets
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from flask import Response, send_file
from pydantic import Field
from werkzeug.exceptions import BadRequest, Conflict, NotFound, TooManyRequests

from common.messages.preferences import UnixTime
from common.messages.summaries import RequestSummary, Scope, Token
from dashboard.feature import Feature, Page
from dashboard.fleet import Fleet
from dashboard.paging import DEFAULT_LIMIT, Cursor, Limit, Paged, paged
from dashboard.routes import Model
from dashboard.site import Site
from edge.fastforward.storyboard import VIDEO
from edge.store import summaries
from edge.store.cameras import known_cameras
from edge.store.moments import count_moments
from edge.store.preferences import read_preferences
from edge.store.summaries import MAX_WAITING, State, SummaryRow
from edge.summaries.archive import summary_folder

feature = Feature(
    pages=[Page("/summaries", "Summaries", "summaries/page.js", "summaries/page.css", 40)]
)

Bins = Annotated[int, Field(ge=1, le=1000, description="How many equal parts to count in.")]


class Summary(Model):
    id: int
    token: str
    """What the other routes call it."""
    group_name: str | None
    cameras: list[str]
    """An empty list stands for all."""
    from_s: float
    until_s: float
    hourly: bool
    """Whether the edge made it unasked, at the end of an hour."""
    state: State
    """`empty` means that no picture is stored for the range."""
    problem: str | None
    """Why it failed."""
    length_s: float
    size_bytes: int


class Card(Model):
    camera: str
    start_s: float
    end_s: float
    position_s: float
    """Where it begins in the video."""
    still: str
    """The address of its picture."""


class Storyboard(Summary):
    cards: list[Card]


class Timeline(Model):
    time_zone: str
    """The site's, in which summaries are captioned."""
    cameras: dict[str, list[int]]
    """For each camera, the pictures stored in each part of the range."""


@feature.route("GET", "/api/timeline")
def get_timeline(site: Site, from_s: UnixTime, until_s: UnixTime, bins: Bins = 120) -> Timeline:
    """When each camera kept pictures. None may mean a quiet scene, or a camera that was off."""
    if until_s - from_s < 1:
        raise BadRequest("the range must end at least a second after it starts")
    names = known_cameras(site.store)
    return Timeline(
        time_zone=read_preferences(site.store).time_zone,
        cameras={name: count_moments(site.store, name, from_s, until_s, bins) for name in names},
    )


@feature.route("GET", "/api/summaries")
def list_summaries(
    site: Site, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT
) -> Paged[Summary]:
    """Summaries, the one ordered last first."""
    earlier = [] if cursor is None else [SummaryRow.id < cursor]
    rows = summaries.find_summaries(
        site.store, *earlier, order=SummaryRow.id.desc(), limit=limit + 1
    )
    return paged(map(_summary, rows), limit, lambda summary: summary.id)


@feature.route("POST", "/api/summaries")
def order_summary(site: Site, fleet: Fleet, body: Scope) -> Summary:
    """Order a summary of a range. Its `state` is `waiting` until the edge has made it."""
    if read_preferences(site.store).count_only:
        raise Conflict("The site is in count-only mode, so there are no pictures to summarise.")
    if unknown := set(body.cameras) - known_cameras(site.store).keys():
        raise BadRequest(f"there is no camera named {min(unknown)!r}")
    if len(summaries.waiting_summaries(site.store)) >= MAX_WAITING:
        raise TooManyRequests(f"{MAX_WAITING} summaries are waiting to be made already.")
    request = RequestSummary(token=secrets.token_hex(16), **body.model_dump())
    fleet.ask_edge(request, lambda: summaries.find_summary(site.store, request.token))
    return _summary(_row(site, request.token))


@feature.route("GET", "/api/summaries/<token>")
def get_summary(site: Site, token: Token) -> Storyboard:
    """One summary, with its storyboard."""
    row = _row(site, token)
    cards = [
        Card(**card | {"still": f"/api/summaries/{token}/stills/{number}"})
        for number, card in enumerate(row.cards)
    ]
    return Storyboard(**dict(_summary(row)), cards=cards)


@feature.route("GET", "/api/summaries/<token>/video", media_type="video/mp4")
def get_video(site: Site, token: Token, download: bool = False) -> Response:
    """A summary's video, as H.264. Ranges of bytes are served."""
    row = _row(site, token)
    start = datetime.fromtimestamp(row.first_s, ZoneInfo(read_preferences(site.store).time_zone))
    return _send(site, row, Path(VIDEO), f"summary-{start:%Y%m%d-%H%M}.mp4" if download else None)


@feature.route("GET", "/api/summaries/<token>/stills/<number>", media_type="image/jpeg")
def get_still(site: Site, token: Token, number: int) -> Response:
    """The picture of one card of the storyboard, counted from 0."""
    row = _row(site, token)
    if not 0 <= number < len(row.cards):
        raise NotFound(f"the storyboard has no card {number}")
    return _send(site, row, Path(row.cards[number]["still"]))


def _summary(row: SummaryRow) -> Summary:
    return Summary.model_validate(row, from_attributes=True)


def _row(site: Site, token: str) -> SummaryRow:
    if (row := summaries.find_summary(site.store, token)) is None:
        raise NotFound("there is no such summary; it may have expired or been erased")
    return row


def _send(site: Site, row: SummaryRow, file: Path, saved_as: str | None = None) -> Response:
    if row.state != State.READY:
        raise NotFound(f"the summary is {row.state}, so it has no video")
    path = summary_folder(site.settings.data_folder, row.token) / file
    try:
        response = send_file(path, as_attachment=bool(saved_as), download_name=saved_as)
    except FileNotFoundError:
        raise NotFound("the summary's files are missing from the data folder") from None
    response.headers["Cache-Control"] = "no-store"  # or a browser would keep what gets erased
    return response
