"""The policy's versions, which of them is live, and which each camera is to run."""

import time
from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import JSON, Double, Engine, ForeignKey, LargeBinary, String, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.errors import TandemError
from common.messages.learning import SteerLearning, digest_of
from edge.store.cameras import CameraRow
from edge.store.schema import Base

Verdict = Literal["shipped", "checking", "passed", "worse", "unchecked", "rolled back"]
# For each clip, the reward of the version that was live and of the new one.
Scores = dict[str, tuple[float, float]]

KEPT_OF_EACH_VERDICT = 20


class Version(Base):
    __tablename__ = "policy_versions"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    created_s: Mapped[float] = mapped_column(Double, default=time.time)
    inputs: Mapped[str] = mapped_column(String(64))
    digest: Mapped[str] = mapped_column(String(64))
    model: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)
    parent: Mapped[int | None]  # what it was learned from, and so replayed against
    verdict: Mapped[Verdict] = mapped_column(String(16))
    scores: Mapped[Scores] = mapped_column(JSON, default=dict)
    problem: Mapped[str | None] = mapped_column(String(500))
    was_live: Mapped[bool] = mapped_column(default=False)


class Steering(Base):
    """One row."""

    __tablename__ = "learning"

    id: Mapped[int] = mapped_column(primary_key=True, default=1)
    live: Mapped[int] = mapped_column(ForeignKey(Version.id))
    pinned: Mapped[bool] = mapped_column(default=False)
    paused: Mapped[bool] = mapped_column(default=False)


class Holding(Base):
    __tablename__ = "camera_versions"

    camera: Mapped[str] = mapped_column(
        ForeignKey(CameraRow.name, ondelete="CASCADE"), primary_key=True
    )
    assigned: Mapped[int] = mapped_column(ForeignKey(Version.id))
    reported: Mapped[int | None]  # what the camera last said that it runs


class Standing(NamedTuple):
    live: int
    pinned: bool
    paused: bool


def install_shipped(store: Engine, model: bytes, inputs: str) -> None:
    """Run as the edge starts. An upgrade's policy goes live, unless one that fits is pinned."""
    with Session(store) as session, session.begin():
        for version in session.scalars(select(Version).filter_by(verdict="checking")):
            version.verdict, version.problem = "unchecked", "the edge stopped during the replay"
        known = select(Version).filter_by(digest=digest_of(model), verdict="shipped")
        is_new = not (shipped := session.scalar(known))
        shipped = shipped or _add(session, model, inputs, "shipped", None)
        if not (steering := session.get(Steering, 1)):
            session.add(steering := Steering(live=shipped.id))
        live = session.get_one(Version, steering.live)
        if live.inputs != inputs:
            steering.pinned = False
        if live.inputs != inputs or (is_new and not steering.pinned):
            _make_live(steering, shipped)
        stranded = select(Holding).join(Version).where(Version.inputs != inputs)
        for holding in session.scalars(stranded):
            holding.assigned = steering.live


def standing(store: Engine) -> Standing | None:
    """None until an edge has started on this store."""
    with Session(store) as session:
        row = session.get(Steering, 1)
        return Standing(row.live, row.pinned, row.paused) if row else None


def model_of(store: Engine, version: int) -> bytes:
    with Session(store) as session:
        return session.get_one(Version, version).model


def versions(store: Engine, before: int | None = None, limit: int | None = None) -> list[Version]:
    """Newest first."""
    query = select(Version).order_by(Version.id.desc()).limit(limit)
    with Session(store) as session:
        return list(session.scalars(query if before is None else query.where(Version.id < before)))


def add_candidate(store: Engine, model: bytes, inputs: str, parent: int) -> int:
    with Session(store) as session, session.begin():
        _prune(session, parent)
        return _add(session, model, inputs, "checking", parent).id


def judge(store: Engine, candidate: int, scores: Scores, problem: str | None = None) -> None:
    """A candidate passes if it was replayed, and on no clip did worse than its parent."""
    with Session(store) as session, session.begin():
        version, steering = session.get_one(Version, candidate), session.get_one(Steering, 1)
        version.scores, version.problem = scores, problem and problem[:500]
        if not scores:
            version.verdict = "unchecked"
        elif all(new >= old for old, new in scores.values()):
            version.verdict = "passed"
            # The operator may have stepped in while the replay ran.
            if steering.live == version.parent and not (steering.pinned or steering.paused):
                _make_live(steering, version)
        else:
            version.verdict = "worse"


def assign(store: Engine, counting: Collection[str]) -> dict[str, tuple[int, str]]:
    """Each camera's version and its digest: the live one, unless the camera counts."""
    with Session(store) as session, session.begin():
        live = session.get_one(Steering, 1).live
        behind = (
            select(CameraRow.name, Holding.assigned)
            .outerjoin(Holding, Holding.camera == CameraRow.name)
            .where(Holding.assigned.is_distinct_from(live))
        )
        for camera, assigned in session.execute(behind).all():
            if assigned is None or camera not in counting:
                session.merge(Holding(camera=camera, assigned=live))
        rows = session.execute(select(Holding.camera, Version.id, Version.digest).join(Version))
        return {camera: (version, digest) for camera, version, digest in rows}


def assignments(store: Engine) -> dict[str, int]:
    with Session(store) as session:
        rows = session.scalars(select(Holding).order_by(Holding.camera))
        return {row.camera: row.assigned for row in rows}


def earlier(store: Engine) -> int | None:
    """The version that rolling back would lead to."""
    with Session(store) as session:
        target = _before(session, session.get_one(Version, session.get_one(Steering, 1).live))
        return target.id if target else None


def note_running(store: Engine, camera: str, version: int) -> bool:
    """Whether this is a change. A new camera that runs a shipped version has not changed."""
    with Session(store) as session, session.begin():
        holding = session.get_one(Holding, camera)
        former, holding.reported = holding.reported, version
        if former is None:
            return not session.scalar(select(Version.id).filter_by(id=version, verdict="shipped"))
        return former != version


def steer(store: Engine, order: SteerLearning, inputs: str) -> None:
    with Session(store) as session, session.begin():
        steering = session.get_one(Steering, 1)
        match order.action:
            case "pause" | "resume":
                steering.paused = order.action == "pause"
            case "unpin":
                steering.pinned = False
            case "pin":
                _pin(session, steering, order.version, inputs)
            case _ if order.version != steering.live:  # the operator acts on what they saw
                raise TandemError(f"the live version is {steering.live}, not {order.version}")
            case "roll back":
                _roll_back(session, steering)
            case "accept":
                if not (holding := session.get(Holding, order.camera or "")):
                    raise TandemError("no camera of that name has joined")
                holding.assigned = steering.live


def _pin(session: Session, steering: Steering, number: int | None, inputs: str) -> None:
    if not (version := session.get(Version, number or 0)):
        raise TandemError(f"there is no version {number}")
    if version.inputs != inputs:
        raise TandemError(f"version {number} takes the inputs {version.inputs}, not {inputs}")
    if version.verdict not in ("shipped", "passed", "rolled back"):
        raise TandemError(f"version {number} has not passed its replay")
    if version.verdict == "rolled back":
        version.verdict = "passed"
    _make_live(steering, version)
    steering.pinned = True


def _before(session: Session, version: Version) -> Version | None:
    query = select(Version).filter_by(inputs=version.inputs).order_by(Version.id.desc())
    is_tried = (Version.verdict == "shipped") | (Version.was_live & (Version.verdict == "passed"))
    return session.scalar(query.where(Version.id < version.id, is_tried))


def _roll_back(session: Session, steering: Steering) -> None:
    withdrawn = session.get_one(Version, steering.live)
    if not (target := _before(session, withdrawn)):
        raise TandemError(f"there is no version before {withdrawn.id} to go back to")
    if withdrawn.verdict == "passed":
        withdrawn.verdict = "rolled back"
    _make_live(steering, target)
    # A camera that counts goes back too: the operator has found fault with what it runs.
    for holding in session.scalars(select(Holding).filter_by(assigned=withdrawn.id)):
        holding.assigned = target.id


def _make_live(steering: Steering, version: Version) -> None:
    steering.live, version.was_live = version.id, True


def _add(
    session: Session, model: bytes, inputs: str, verdict: Verdict, parent: int | None
) -> Version:
    version = Version(
        model=model, digest=digest_of(model), inputs=inputs, verdict=verdict, parent=parent
    )
    session.add(version)
    session.flush()
    return version


def _prune(session: Session, parent: int) -> None:
    """By verdict, so that a run of failures never pushes out what could be rolled back to."""
    used = {parent, session.get_one(Steering, 1).live, *session.scalars(select(Holding.assigned))}
    for verdict in session.scalars(select(Version.verdict).distinct()).all():
        newest_first = select(Version.id).filter_by(verdict=verdict).order_by(Version.id.desc())
        old = set(session.scalars(newest_first.offset(KEPT_OF_EACH_VERDICT)))
        session.execute(delete(Version).where(Version.id.in_(old - used)))
