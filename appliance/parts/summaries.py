"""The camera's side of summaries: which frames to look at, at the pace that its group agrees."""

import logging
from contextlib import suppress

from appliance.fastforward.agent import load_agent
from appliance.fastforward.pacer import Pacer, Turn
from appliance.parts import CameraPart, Rig
from appliance.parts.consensus import Neighbourhood
from appliance.parts.moments import Moments
from common.errors import TandemError
from common.files import replacing
from common.frames import Frame
from common.messages.status import EdgeStatus
from common.messages.summaries import Group, Looks, Membership, Mode, PaceOrder, PacerStatus
from common.pacing import PERIOD_S, Coordination, Pace
from common.parts import Handlers, contained
from common.recent import Recent
from common.reward import REFERENCE_FPS
from common.topics import Topic

log = logging.getLogger(__name__)


def parts(rig: Rig) -> list[CameraPart]:
    return [Pacing(rig)]


class Pacing(CameraPart):
    """The camera remembers its group, so DMVF starts again with no edge to say what it is."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._file = rig.settings.own_folder() / "group.json"
        self._agent = load_agent(rig.settings.pace_agent)
        self._pacer = Pacer(rig.name, self._agent, REFERENCE_FPS)
        self._moments = Moments(rig)
        self._group = Group.of_one(rig.name)
        self._version: int | None = None
        self._neighbourhood: Neighbourhood | None = None
        self._looked = Recent()
        self._last_frame: tuple[int, float] | None = None
        self._period_ends_s = 0.0
        try:
            with suppress(FileNotFoundError):
                self._join(Membership.decode(Topic.GROUP.path(rig.name), self._file.read_bytes()))
        except (TandemError, OSError) as error:
            log.warning("the remembered group is unusable; the edge will send it again: %s", error)

    def handlers(self) -> Handlers:
        return {
            Membership: self._take_membership,
            PaceOrder: self._take_pace,
            EdgeStatus: self._moments.hear_edge,
        }

    def admit(self, frame: Frame) -> Frame | None:
        self._measure_rate(frame)
        skipping = self._group.mode == Mode.FAST_FORWARD
        wanted = self._pacer.wants(frame.time_s) and (skipping or self._has_use_for_look(frame))
        self._looked.add(wanted, frame.time_s)
        with contained(self):  # no fault of a summary's is worth the tracking
            self._moments.send()  # now, or a camera that sends every frame would leave it no turn
            if wanted and (look := self._pacer.look(frame)).worth_keeping:
                self._moments.add(look, frame)
        return frame if wanted or not skipping else None

    def on_new_view(self) -> None:
        self._pacer = Pacer(self._rig.name, self._agent, REFERENCE_FPS, self._pacer.turn)
        self._last_frame = None

    def tick(self, now_s: float) -> None:
        self._moments.send()
        if neighbourhood := self._neighbourhood:
            self._pacer.clock_offset_s = neighbourhood.clock_offset_s
            if neighbourhood.paces:
                self._pacer.set_pace(neighbourhood.paces.pop(), now_s)
        if now_s >= self._period_ends_s:
            # Periods end together, on the group's clock.
            offset_s = self._pacer.clock_offset_s
            self._period_ends_s = (round((now_s + offset_s) / PERIOD_S) + 1) * PERIOD_S - offset_s
            self._close_period(now_s)

    def close(self) -> None:
        if self._neighbourhood:
            self._neighbourhood.close()

    def _has_use_for_look(self, frame: Frame) -> bool:
        """A group needs every look. A camera by itself needs only those that it could keep."""
        alone = self._group.method == Coordination.NONE
        return self._moments.allowed and (not alone or self._moments.has_room(frame.time_s))

    def _measure_rate(self, frame: Frame) -> None:
        if self._last_frame:
            number, time_s = self._last_frame
            interval_s = min((frame.time_s - time_s) / max(frame.number - number, 1), PERIOD_S)
            self._pacer.fps = 1 / (0.95 / self._pacer.fps + 0.05 * max(interval_s, 0))
        self._last_frame = frame.number, frame.time_s

    def _close_period(self, now_s: float) -> None:
        rig, moments, neighbourhood = self._rig, self._moments, self._neighbourhood
        buffer = self._pacer.close_period(now_s)
        # A camera whose pictures are withheld sits out, or the others would leave events to it.
        coordinating = self._group.method != Coordination.NONE and not rig.privacy.withheld
        if neighbourhood and coordinating:
            neighbourhood.begin(buffer)
        if not rig.link.connected:
            return
        if coordinating:
            looks = Looks(camera=rig.name, session=rig.session, sent_s=now_s, buffer=buffer)
            rig.link.publish(looks)
        status = PacerStatus(
            camera=rig.name,
            session=rig.session,
            sent_s=now_s,
            version=self._version,
            pace=self._pacer.pace,
            looked_share=self._looked.mean(now_s) or 0,
            pictures=moments.sent,
            picture_bytes=moments.sent_bytes,
            held=len(moments),
            dropped=moments.dropped,
            timeouts=neighbourhood.peer.timeouts if neighbourhood else 0,
        )
        rig.link.publish(status)

    def _take_pace(self, order: PaceOrder, at_s: float) -> None:
        if self._group.method in (Coordination.MFFNET, Coordination.MFFNET_DQN):
            self._pacer.clock_offset_s = order.clock_s - at_s
            self._pacer.set_pace(order.pace, at_s)

    def _take_membership(self, membership: Membership, at_s: float) -> None:
        if membership.version != self._version:
            self._join(membership)
            self._pacer.set_pace(Pace.NORMAL, at_s)
            with replacing(self._file) as draft:
                draft.write_bytes(membership.encode())

    def _join(self, membership: Membership) -> None:
        name, group = self._rig.name, membership.group
        self.close()
        self._neighbourhood = None
        if group.method == Coordination.DMVF:
            self._neighbourhood = Neighbourhood(name, group, self._rig.settings.broker)
        self._pacer.turn = (
            Turn.alone(name)
            if group.method == Coordination.NONE
            else Turn.in_group(group.cameras.index(name), len(group.cameras))
        )
        self._group, self._version = group, membership.version
        self._moments.wanted = membership.pictures
