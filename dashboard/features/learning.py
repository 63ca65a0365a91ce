"""Federated learning: its rounds and versions, and the operator's hand on them."""

import math
import secrets
import time
from collections.abc import Iterator
from typing import Self

from prometheus_client import Metric
from pydantic import model_validator
from werkzeug.exceptions import ServiceUnavailable

from common.errors import TandemError
from common.messages.codec import Count
from common.messages.learning import Action, LearnerStatus, LearningStatus, SteerLearning
from common.messages.status import SILENCE_S
from common.topics import CameraName
from dashboard.feature import Feature, Page
from dashboard.features.metrics import family
from dashboard.fleet import Fleet
from dashboard.latest import Latest
from dashboard.paging import DEFAULT_LIMIT, Cursor, Limit, Paged, paged
from dashboard.routes import Model
from dashboard.site import Site
from edge.store import learning as store
from edge.store.layouts import cameras_that_count
from edge.store.rounds import rounds

feature = Feature(
    pages=[Page("/learning", "Learning", "learning/page.js", "learning/page.css", menu_order=50)]
)


class Learner(Model):
    name: str
    counts: bool
    """A camera that counts keeps its version until the live one is accepted for it."""
    assigned: int
    """The version that it is to run."""
    status: LearnerStatus | None
    """It is null while the camera is silent."""


class Learning(Model):
    live: int
    """The version for every camera that does not count."""
    earlier: int | None
    """The version that rolling back would lead to."""
    pinned: bool
    paused: bool
    status: LearningStatus | None
    """It is null while the edge is silent."""
    cameras: list[Learner]


class Version(Model):
    id: int
    created_s: float
    parent: int | None
    """The version that it was learned from, and replayed against."""
    verdict: store.Verdict
    scores: store.Scores
    """For each replayed clip, the parent's reward and this version's."""
    problem: str | None
    """Why it could not be replayed."""
    inputs: str
    """Names the layout of the network's inputs. A version for another layout cannot run."""


class Round(Model):
    id: int
    opened_s: float
    duration_s: float | None
    """It is null while the round is open, and if the edge stopped during it."""
    base: int
    """The version that it started from."""
    version: int | None
    """The version that it made."""
    cameras: dict[str, str]
    """What came of each invited camera."""
    rewards: dict[str, float]
    """Each camera's mean reward of a frame since the round before, estimated from answers."""


class Order(Model):
    action: Action
    version: Count | None = None
    """The one to pin. To accept or roll back, the live one, so that nobody acts on old news."""
    camera: CameraName | None = None
    """The one to accept it for."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.version is None) == (self.action in ("pin", "roll back", "accept")):
            raise ValueError("give a version to pin, roll back or accept, and otherwise none")
        if (self.camera is None) == (self.action == "accept"):
            raise ValueError("give a camera to accept a version for, and otherwise none")
        return self


@feature.service
class Hearing:
    """What the edge and the cameras last said of their learning."""

    def __init__(self, site: Site) -> None:
        self.cameras = Latest(site, LearnerStatus).by_camera
        self._edge: tuple[LearningStatus | None, float] = None, -math.inf
        site.listen(LearningStatus, self._hear_edge)
        site.measure(self._metrics)

    def edge(self) -> LearningStatus | None:
        status, heard_s = self._edge
        return status if time.monotonic() - heard_s < SILENCE_S else None

    def replies(self) -> dict[str, str | None]:
        return self._edge[0].replies if self._edge[0] else {}

    def _hear_edge(self, status: LearningStatus) -> None:
        self._edge = status, time.monotonic()

    def _metrics(self) -> Iterator[Metric]:
        heard = self.cameras().values()
        loaded = {status.camera: status.version for status in heard if status.mode == "federated"}
        yield family("camera_policy_version", "The version in use.", loaded, "camera")
        if edge := self.edge():
            yield family("learning_rounds_total", "Rounds finished.", {"": edge.rounds})
            yield family("learning_refused_total", "Weights refused.", edge.refused, "cause")


@feature.route("GET", "/api/learning")
def get_learning(site: Site, hearing: Hearing) -> Learning:
    """The live version, what the edge is doing, and each camera's part."""
    if not (standing := store.standing(site.store)):
        raise ServiceUnavailable("Learning starts when the edge has first run.")
    counting, statuses = cameras_that_count(site.store), hearing.cameras()
    return Learning(
        **standing._asdict(),
        earlier=store.earlier(site.store),
        status=hearing.edge(),
        cameras=[
            Learner(name=name, counts=name in counting, assigned=held, status=statuses.get(name))
            for name, held in store.assignments(site.store).items()
        ],
    )


@feature.route("POST", "/api/learning")
def steer_learning(site: Site, fleet: Fleet, hearing: Hearing, body: Order) -> Learning:
    """Pause or resume, pin or unpin, roll back, or accept the live version for a camera.

    The answer comes once the edge has stored the change.
    """
    request = secrets.token_hex(8)
    order = SteerLearning(**body.model_dump(), request=request)
    fleet.ask_edge(order, lambda: request in hearing.replies())
    if refusal := hearing.replies().get(request):
        raise TandemError(refusal)
    return get_learning(site, hearing)


@feature.route("GET", "/api/learning/versions")
def list_versions(
    site: Site, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT
) -> Paged[Version]:
    """The stored versions of the policy, newest first."""
    rows = store.versions(site.store, cursor, limit + 1)
    found = (Version.model_validate(row, from_attributes=True) for row in rows)
    return paged(found, limit, lambda version: version.id)


@feature.route("GET", "/api/learning/rounds")
def list_rounds(site: Site, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT) -> Paged[Round]:
    """The rounds, newest first."""
    rows = rounds(site.store, cursor, limit + 1)
    found = (Round.model_validate(row, from_attributes=True) for row in rows)
    return paged(found, limit, lambda round_: round_.id)
