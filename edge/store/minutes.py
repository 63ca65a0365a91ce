"""How far each minute of each camera can be trusted. A minute with no row is missing."""

from dataclasses import dataclass

from sqlalchemy import BigInteger, Double, Engine, String, Text, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.messages.counting import Minute
from common.messages.published import Mark
from edge.store.schema import Base
from edge.store.shapes import CameraShapes
from edge.store.tallies import COVERAGE, MINUTE_S, Additions, floor_to, pieces

SLACK_S = 1.5  # a camera ends its minutes within a second of the edge's
LONGEST_S = 10 * MINUTE_S  # the most that one `Minute` may speak for
DUE_AFTER_S = 20  # from a minute's end until the lack of its mark counts against it

PARTLY_SEEN = "The camera watched only part of the minute"
SEEN_TWICE = "The minute was reported twice: a clock was set back, or two cameras share a name"


class MinuteRow(Base):
    __tablename__ = "minutes"
    __table_args__ = ({"sqlite_with_rowid": False},)

    camera: Mapped[str] = mapped_column(String(64), primary_key=True)
    start_s: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    seen_s: Mapped[float] = mapped_column(Double)
    cause: Mapped[str | None] = mapped_column(Text)  # the camera's first doubt
    ended: Mapped[bool]  # the camera has spoken for its end
    mark: Mapped[Mark] = mapped_column(String(8))
    # It vouches only for the shapes that both of these layouts have.
    first_version: Mapped[int] = mapped_column(BigInteger)
    last_version: Mapped[int] = mapped_column(BigInteger)


@dataclass(frozen=True)
class Doubt:
    mark: Mark
    cause: str
    minutes: int


def vouch(
    session: Session,
    camera: str,
    minute: Minute,
    offset_s: float,
    shapes: CameraShapes,
    additions: Additions,
) -> None:
    """Mark the edge's minutes that `minute` covers, and keep each shape's coverage in step."""

    def count(row: MinuteRow, amount: int) -> None:
        if row.mark != "missing":
            for shape_id in shapes.ids_in(row.first_version, row.last_version):
                additions.add(shape_id, row.start_s, COVERAGE, True, **{row.mark: amount})

    from_s, until_s = _snapped(minute.at_s + offset_s, minute.until_s + offset_s)
    for start_s, taken_s in pieces(max(from_s, until_s - LONGEST_S), until_s, MINUTE_S):
        row = session.get(MinuteRow, (camera, start_s))
        if row is None:
            row = MinuteRow(camera=camera, start_s=start_s, seen_s=0, ended=False, mark="missing")
            row.first_version = row.last_version = minute.layout_version
            session.add(row)
        count(row, -1)
        row.last_version = minute.layout_version
        row.ended |= until_s >= start_s + MINUTE_S
        if minute.quality != "missing":
            row.seen_s += taken_s
        if minute.quality != "good":
            row.cause = row.cause or minute.cause or "The camera gave no cause"
        if row.seen_s > MINUTE_S + SLACK_S:
            row.cause = SEEN_TWICE
        row.mark = _mark(row)
        count(row, +1)


def _snapped(from_s: float, until_s: float) -> tuple[float, float]:
    """Move each end onto a whole minute that is near, unless nothing would be left between."""
    ends = []
    for time_s in from_s, until_s:
        whole_s = round(time_s / MINUTE_S) * MINUTE_S
        ends.append(whole_s if abs(time_s - whole_s) <= SLACK_S else time_s)
    return (ends[0], ends[1]) if ends[0] < ends[1] else (from_s, until_s)


def _mark(row: MinuteRow) -> Mark:
    if not row.ended or not row.seen_s:
        return "missing"
    return "degraded" if row.cause or row.seen_s < MINUTE_S - SLACK_S else "good"


def judged_until_s(store: Engine, camera: str, now_s: float) -> int:
    """The minutes before this have their marks, or are overdue."""
    due_s = floor_to(now_s - DUE_AFTER_S, MINUTE_S)
    query = select(func.max(MinuteRow.start_s)).where(
        MinuteRow.camera == camera,
        MinuteRow.start_s.between(due_s, int(now_s)),
        MinuteRow.mark != "missing",
    )
    with store.connect() as connection:
        early_s = connection.scalar(query)
    return due_s if early_s is None else early_s + MINUTE_S


def doubts(store: Engine, camera: str, from_s: int, until_s: int) -> list[Doubt]:
    """Why minutes of the range are not good, commonest first."""
    rows = select(MinuteRow.mark, MinuteRow.cause, func.count()).where(
        MinuteRow.camera == camera, MinuteRow.start_s >= from_s, MinuteRow.start_s < until_s
    )
    with store.connect() as connection:
        stored = connection.scalar(rows.with_only_columns(func.count())) or 0
        doubted = rows.where(MinuteRow.mark != "good").group_by(MinuteRow.mark, MinuteRow.cause)
        found = [
            Doubt(mark, cause or PARTLY_SEEN, minutes)
            for mark, cause, minutes in connection.execute(doubted)
        ]
    if (silent := (until_s - from_s) // MINUTE_S - stored) > 0:
        found.append(Doubt("missing", "The camera has not reported", silent))
    return sorted(found, key=lambda doubt: -doubt.minutes)
