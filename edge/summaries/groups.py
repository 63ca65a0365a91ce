"""The edge's part for groups: who is in which, their paces, and which pictures to keep."""

import time
from collections import deque
from dataclasses import dataclass

from sqlalchemy import Engine

from common.errors import TandemError
from common.link import Link
from common.messages.controls import ForgetCamera
from common.messages.preferences import Erase
from common.messages.summaries import (
    ArchiveStatus,
    ChangeGroup,
    Group,
    Looks,
    Membership,
    Moment,
    PaceOrder,
    PacerStatus,
    RequestSummary,
    Timed,
)
from common.pacing import PERIOD_S, Coordination
from common.parts import Handlers, Part
from common.topics import MAX_CAMERAS
from edge.store.cameras import known_cameras
from edge.store.groups import read_groups, save_groups
from edge.summaries.archive import Picture
from edge.summaries.archivist import Archivist
from edge.summaries.coordination import Coordinator
from edge.summaries.grouping import CheckGraph, group_of, regrouped, without

JUDGED_AFTER_S = 2 * PERIOD_S  # a picture waits this long for its look to be judged
MAX_UNJUDGED = 512
DRIFT = 1e-3  # more than any two clocks' rates differ


@dataclass
class _Clock:
    """A camera's clock against the edge's, by the message that was quickest on the way."""

    session: str
    offset_s: float
    heard_s: float

    def hear(self, sent_s: float, at_s: float) -> None:
        self.offset_s = min(self.offset_s + DRIFT * (at_s - self.heard_s), at_s - sent_s)
        self.heard_s = at_s


class Groups(Part):
    """Every camera's status names its membership, and one that is out of date is sent again."""

    def __init__(
        self, link: Link, store: Engine, archivist: Archivist, check_graph: CheckGraph
    ) -> None:
        self._link, self._store, self._archivist = link, store, archivist
        self._check_graph = check_graph
        self._groups: list[Group] = []
        self._coordinators: dict[str, Coordinator] = {}  # by camera
        self._clocks: dict[str, _Clock] = {}
        self._unjudged: deque[tuple[float, int, Picture]] = deque()
        self._pruned = self._dropped = 0
        self._next_status_s = 0.0
        self._adopt(read_groups(store))

    def handlers(self) -> Handlers:
        return {
            PacerStatus: self._hear,
            Looks: self._take_looks,
            Moment: self._take_moment,
            ChangeGroup: self._change,
            ForgetCamera: self._forget,
            RequestSummary: self._pass_on,
            Erase: self._pass_on,
        }

    def tick(self, now_s: float) -> None:
        for coordinator in set(self._coordinators.values()):
            for camera, pace in coordinator.decide(now_s).items():
                self._link.publish(PaceOrder(camera=camera, pace=pace, clock_s=time.monotonic()))
        while self._unjudged and now_s - self._unjudged[0][0] >= JUDGED_AFTER_S:
            self._judge_oldest()
        if now_s >= self._next_status_s and self._link.connected:
            self._next_status_s = now_s + PERIOD_S
            self._link.publish(self._status())

    def close(self) -> None:
        while self._unjudged:
            self._judge_oldest()
        self._archivist.close()

    def _status(self) -> ArchiveStatus:
        archive = self._archivist.archive
        return ArchiveStatus(
            storing=self._archivist.wants_pictures,
            used_bytes=archive.used_bytes,
            budget_bytes=archive.budget_bytes,
            problem=self._archivist.problem,
            stored=self._archivist.stored,
            pruned=self._pruned,
            dropped=self._dropped + self._archivist.dropped,
        )

    def _hear(self, status: PacerStatus, at_s: float) -> None:
        self._offset_s(status, at_s)
        membership = self._membership(status.camera)
        if status.version != membership.version:
            self._link.publish(membership)

    def _membership(self, camera: str) -> Membership:
        group = group_of(camera, self._groups)
        return Membership(camera=camera, group=group, pictures=self._archivist.wants_pictures)

    def _offset_s(self, message: Timed, at_s: float) -> float:
        clock = self._clocks.pop(message.camera, None)
        if clock is None or clock.session != message.session:
            clock = _Clock(message.session, at_s - message.sent_s, at_s)
            if coordinator := self._coordinators.get(message.camera):
                coordinator.restarted(message.camera)
        clock.hear(message.sent_s, at_s)
        self._clocks[message.camera] = clock
        if len(self._clocks) > MAX_CAMERAS:
            del self._clocks[next(iter(self._clocks))]
        return clock.offset_s

    def _take_looks(self, looks: Looks, at_s: float) -> None:
        if coordinator := self._coordinators.get(looks.camera):
            coordinator.receive(looks.camera, looks.buffer, self._offset_s(looks, at_s), at_s)

    def _take_moment(self, moment: Moment, at_s: float) -> None:
        taken_s = min(moment.time_s + self._offset_s(moment, at_s), at_s)
        unix_s = time.time() - (time.monotonic() - taken_s)
        picture = Picture(moment.camera, unix_s, taken_s, moment.change, moment.tail)
        self._unjudged.append((at_s, moment.frame, picture))
        if len(self._unjudged) > MAX_UNJUDGED:
            self._judge_oldest()

    def _judge_oldest(self) -> None:
        _, frame, picture = self._unjudged.popleft()
        coordinator = self._coordinators.get(picture.camera)
        if coordinator and coordinator.repeats(picture.camera, frame):
            self._pruned += 1
        elif not self._archivist.offer(picture):
            self._dropped += 1

    def _pass_on(self, order: RequestSummary | Erase, _: float) -> None:
        if not self._archivist.order(order):
            self._link.reject(f"too many orders are waiting to take a {type(order).__name__}")

    def _change(self, change: ChangeGroup, _: float) -> None:
        try:
            known = known_cameras(self._store)
            self._regroup(regrouped(self._groups, change, known, self._check_graph))
        except TandemError as error:
            self._link.reject(f"a change of groups: {error}")

    def _forget(self, order: ForgetCamera, _: float) -> None:
        if order.camera not in known_cameras(self._store):  # or else it was refused
            self._regroup(without(order.camera, self._groups))

    def _regroup(self, groups: list[Group]) -> None:
        save_groups(self._store, groups)
        changed = set(groups) ^ set(self._groups)
        self._adopt(groups)
        for camera in {camera for group in changed for camera in group.cameras}:
            self._link.publish(self._membership(camera))

    def _adopt(self, groups: list[Group]) -> None:
        running = {each.group: each for each in self._coordinators.values()}
        self._groups, self._coordinators = groups, {}
        for group in groups:
            if group.method != Coordination.NONE:
                coordinator = running.get(group) or Coordinator(group)
                self._coordinators |= dict.fromkeys(group.cameras, coordinator)
