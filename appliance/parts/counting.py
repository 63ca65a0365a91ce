"""The camera's side of counting: the census and its judge, fed by the loop."""

import math
import time

from appliance.core import Outcome, Step
from appliance.counting.census import Census
from appliance.counting.quality import Judge, Trouble, Verdict
from appliance.parts import CameraPart, Rig
from appliance.parts.layout import LayoutGuard
from appliance.parts.reports import Reports
from common.frames import Frame
from common.messages.boxes import pack_boxes
from common.messages.counting import SCENE_EVERY_S, Receipt, Scene
from common.parts import Handlers
from common.topics import Topic

SCENE_CHANGE_S = 0.2


def parts(rig: Rig) -> list[CameraPart]:
    guard, reports = LayoutGuard(rig), Reports(rig)
    return [guard, Counting(rig, guard, reports), reports]


class Counting(CameraPart):
    def __init__(self, rig: Rig, guard: LayoutGuard, reports: Reports) -> None:
        self._rig, self._guard, self._reports = rig, guard, reports
        self._order = guard.order
        self._census = Census(self._order.layout)
        self._judge = Judge(time.monotonic())
        self._lost = 0
        self._scene: Scene | None = None
        self._looked_s = self._sent_s = -math.inf

    def handlers(self) -> Handlers:
        return {Receipt: self._hear_time}

    def on_step(self, frame: Frame, step: Step) -> None:
        camera, census = self._rig.camera, self._census
        self._follow_order()
        self._judge.step(frame, step, camera.unanswered)
        facts = census.step(frame, step.tracks, camera.identities(), keyframe=step.keyframe)
        self._reports.enter(facts)
        if step.tracks and census.confirmed:
            boxes = pack_boxes(step.tracks, frame.size)
            events = census.confirmed
            self._reports.portray(
                frame, [(events[box.id], box) for box in boxes if box.id in events]
            )

    def on_outcome(self, outcome: Outcome) -> None:
        self._census.learn(outcome)
        self._judge.learn(outcome)

    def on_new_view(self) -> None:
        self._reports.enter(self._census.abandon())

    def tick(self, now_s: float) -> None:
        judge, troubles = self._judge, self._guard.troubles
        self._follow_order()
        judge.tick(now_s, *troubles)
        if blindness := judge.blindness(now_s, *troubles):
            self._reports.enter(self._census.wait(now_s))
        if self._lost != self._reports.outbox.lost:
            self._lost = self._reports.outbox.lost
            judge.note(Trouble.OUTBOX_FULL, 1)
        self._reports.enter(judge.minutes(self._order.version))
        if now_s - self._looked_s >= SCENE_CHANGE_S:
            self._looked_s = now_s
            self._send_scene(now_s, blindness)

    def close(self) -> None:
        self._reports.enter(self._census.abandon())
        self._reports.enter(self._judge.minutes(self._order.version, cut=True))

    def _follow_order(self) -> None:
        if (order := self._guard.order) is not self._order:
            self._reports.enter(self._census.redraw(order.layout))
            if order.version != self._order.version:
                self._reports.enter(self._judge.minutes(self._order.version, cut=True))
            self._order = order

    def _hear_time(self, receipt: Receipt, at_s: float) -> None:
        if receipt.second is not None:
            self._judge.align(at_s - receipt.second)

    def _send_scene(self, now_s: float, blindness: Trouble | None) -> None:
        rig, census, outbox = self._rig, self._census, self._reports.outbox
        quality, cause = Verdict("missing", blindness.words) if blindness else self._judge.present()
        zones = (zone.name for zone in self._order.layout.zones)
        scene = Scene(
            camera=rig.name,
            session=rig.session,
            layout_version=self._order.version,
            objects=None if blindness else census.occupancy(),
            zones={zone: None if blindness else census.occupancy(zone) for zone in zones},
            quality=quality,
            cause=cause,
            view_shift=self._guard.view.shift,
            withheld=rig.privacy.withheld,
            unconfirmed=len(outbox.held),
            lost=outbox.lost,
        )
        due = scene != self._scene or now_s - self._sent_s >= SCENE_EVERY_S
        if due and rig.link.has_room(Topic.SCENE, rig.name) and rig.link.publish(scene):
            self._scene, self._sent_s = scene, now_s
