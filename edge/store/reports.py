"""Storing what a camera reports, once.

The entries and the number of the last of them are written in one transaction. So after a crash
at any moment, an entry that the camera repeats is either wholly stored or wholly new.
"""

from typing import NamedTuple

from sqlalchemy import Double, Engine, String, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.messages.counting import Crossing, EventEnd, EventStart, Fact, Minute, Report, Visit
from common.messages.published import Event
from edge.store.events import EventRow, PassageRow, RunRow, describe
from edge.store.minutes import vouch
from edge.store.schema import Base
from edge.store.shapes import CameraShapes
from edge.store.tallies import DAY_S, QUARTER_S, Additions, pieces

AHEAD_S = 60.0  # an entry from further in the future has no believable time
LONGEST_STAY_S = 31 * DAY_S  # of a longer one, only this much adds to the occupancy


class BootRow(Base):
    __tablename__ = "boots"

    camera: Mapped[str] = mapped_column(String(64), primary_key=True)
    boot: Mapped[str] = mapped_column(String(64), primary_key=True)
    offset_s: Mapped[float] = mapped_column(Double)  # Unix time less the boot's monotonic time


class Stored(NamedTuple):
    through: int
    events: list[Event]  # as they started and as they ended, in that order
    counted: bool  # totals or their marks have changed


def boot_offset_s(store: Engine, camera: str, boot: str) -> float | None:
    with store.connect() as connection:
        return connection.scalar(select(BootRow.offset_s).filter_by(camera=camera, boot=boot))


def store_report(store: Engine, report: Report, offset_s: float) -> Stored:
    """`offset_s` places the clock of the boot that sent the report."""
    with Session(store) as session, session.begin():
        sender = BootRow(camera=report.camera, boot=report.sent_boot, offset_s=offset_s)
        filing = _Filing(session, report, session.merge(sender))
        for entry in report.entries:
            if entry.number > filing.run.through:
                filing.run.through = entry.number
                filing.file(entry.fact)
        return filing.finish()


class _Filing:
    def __init__(self, session: Session, report: Report, sender: BootRow) -> None:
        self._session, self._camera = session, report.camera
        self._shapes = CameraShapes(session, report.camera)
        self._additions = Additions()
        self._told: list[Event] = []
        self._ended: list[EventRow] = []
        self._counted = False

        boot = session.get(BootRow, (report.camera, report.boot))
        self._offset_s = boot.offset_s if boot else None
        self._sent_s = report.sent_s + sender.offset_s
        # A monotonic clock starts at its boot, and all of an earlier boot lies before that.
        booted_s = min(max(sender.offset_s, 0), self._sent_s)
        self._latest_possible_s = self._sent_s if report.boot == report.sent_boot else booted_s

        run = select(RunRow).filter_by(camera=report.camera, session=report.session)
        self.run = session.scalar(run) or self._begin_run(report.session)
        numbers = {entry.fact.event for entry in report.entries if entry.fact.kind != "minute"}
        known = select(EventRow).filter_by(run_id=self.run.id).where(EventRow.number.in_(numbers))
        self._events = {row.number: row for row in session.scalars(known)} if numbers else {}

    def file(self, fact: Fact) -> None:
        if isinstance(fact, Minute):
            self._file_minute(fact)
            return
        at_s, placed = self._place(fact.at_s)
        event = self._events.get(fact.event) or self._begin_event(fact, at_s, placed)
        if isinstance(fact, EventEnd):
            event.class_name, event.score, event.lost = fact.class_name, fact.score, fact.lost
            event.end_s = max(at_s, event.start_s)
            self._ended.append(event)
        elif not isinstance(fact, EventStart):
            self._file_passage(fact, event, at_s, placed)

    def finish(self) -> Stored:
        self._additions.write(self._session)
        ended = describe(self._session, self._ended) if self._ended else []
        return Stored(self.run.through, self._told + ended, self._counted)

    def _place(self, camera_s: float) -> tuple[float, bool]:
        """The Unix time, and whether it is known. If not, it is the latest that it can be."""
        at_s = -1 if self._offset_s is None else camera_s + self._offset_s
        placed = 0 <= at_s <= self._sent_s + AHEAD_S
        at_s = at_s if placed else self._latest_possible_s
        self.run.latest_s = max(self.run.latest_s, at_s)
        return at_s, placed

    def _begin_run(self, name: str) -> RunRow:
        """Older sessions report first, so what they have left open will never be ended."""
        unended = select(EventRow, RunRow.latest_s).join(RunRow)
        unended = unended.where(EventRow.camera == self._camera, EventRow.end_s.is_(None))
        for event, latest_s in self._session.execute(unended).all():
            event.end_s, event.lost = latest_s, True
            self._ended.append(event)
        run = RunRow(camera=self._camera, session=name, through=0, latest_s=0)
        self._session.add(run)
        self._session.flush()
        return run

    def _begin_event(
        self, fact: EventStart | EventEnd | Crossing | Visit, at_s: float, placed: bool
    ) -> EventRow:
        """From any fact about it, since a full outbox may have turned its start away."""
        row = self._events[fact.event] = EventRow(
            run_id=self.run.id,
            number=fact.event,
            camera=self._camera,
            class_name=fact.class_name,
            score=fact.score if isinstance(fact, EventStart) else 0,
            start_s=at_s,
            end_s=None,
            lost=False,
            placed=placed,
        )
        self._session.add(row)
        self._session.flush()
        self._told.append(row.as_message())
        return row

    def _file_minute(self, minute: Minute) -> None:
        """One that cannot be placed vouches for nothing, so its time stays missing."""
        until_s, placed = self._place(minute.until_s)
        if placed:
            offset_s = until_s - minute.until_s
            vouch(self._session, self._camera, minute, offset_s, self._shapes, self._additions)
            self._counted = True

    def _file_passage(
        self, fact: Crossing | Visit, event: EventRow, at_s: float, placed: bool
    ) -> None:
        name, add = fact.class_name, self._additions.add
        row = PassageRow(event_id=event.id, start_s=event.start_s, class_name=name, at_s=at_s)
        if isinstance(fact, Crossing):
            row.shape_id, row.direction = self._shapes.get("line", fact.line).id, fact.direction
            add(row.shape_id, at_s, name, placed, **{fact.direction: 1})
            self._counted = True
        else:
            row.shape_id, row.dwell_s = self._shapes.get("zone", fact.zone).id, fact.dwell_s
            add(row.shape_id, at_s, name, placed, visits=1, dwell_s=fact.dwell_s)
            until_s = min(at_s + fact.dwell_s, self._sent_s) if placed else at_s
            for start_s, taken_s in pieces(max(at_s, until_s - LONGEST_STAY_S), until_s, QUARTER_S):
                add(row.shape_id, start_s, name, occupied_s=taken_s)
        self._session.add(row)
