"""Entries and snapshots on their way to the edge, repeated until it confirms them."""

import math
import time
from collections.abc import Iterable
from pathlib import Path

from appliance.counting.album import Album
from appliance.counting.journal import Journal
from appliance.counting.outbox import Outbox
from appliance.parts import CameraPart, Rig
from common.frames import Frame
from common.messages.boxes import Box
from common.messages.counting import EventEnd, EventStart, Fact, Receipt, Report, Snapshot
from common.parts import Handlers
from common.topics import Topic

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Reports(CameraPart):
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        # Where the system names no boot, the clock is trusted only within one session.
        self._boot = BOOT_ID.read_text().strip() if BOOT_ID.exists() else rig.session
        self._journal = Journal(rig.settings.own_folder())
        self.outbox = Outbox(rig.session, self._boot, self._journal.recover())
        self._album = Album()
        self._epoch = rig.privacy.epoch
        self._uplink_free_s = -math.inf

    def handlers(self) -> Handlers:
        return {Receipt: self._take_receipt}

    def enter(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if held := self.outbox.add(fact):
                self._journal.add(held)
                if isinstance(fact, EventStart):
                    self._album.begin(fact.event, held.number)
            if isinstance(fact, EventEnd):
                self._album.end(fact.event)

    def portray(self, frame: Frame, sightings: Iterable[tuple[int, Box]]) -> None:
        if self._may_hold_pictures():
            self._album.consider(frame, sightings)

    def tick(self, now_s: float) -> None:
        self._journal.flush(now_s)  # first, so that nothing is reported and then forgotten
        self._send_report(now_s)
        if self._may_hold_pictures():
            self._send_snapshot(now_s)

    def close(self) -> None:
        self._journal.close()
        self._send_report(math.inf)

    def _may_hold_pictures(self) -> bool:
        privacy = self._rig.privacy
        if privacy.epoch != self._epoch:
            self._album.forget_pictures()
            self._epoch = privacy.epoch
        return privacy.may_store

    def _send_report(self, now_s: float) -> None:
        rig = self._rig
        if rig.link.has_room(Topic.REPORT, rig.name) and (batch := self.outbox.due(now_s)):
            report = Report(
                camera=rig.name,
                session=batch.session,
                boot=batch.boot,
                sent_boot=self._boot,
                sent_s=time.monotonic(),
                entries=batch.entries,
            )
            rig.link.publish(report)

    def _send_snapshot(self, now_s: float) -> None:
        rig = self._rig
        ahead = (
            rig.link.in_transit(each.path(rig.name)) for each in (Topic.KEYFRAME, Topic.SNAPSHOT)
        )
        if now_s < self._uplink_free_s or not rig.link.connected or any(ahead):
            return
        if portrait := self._album.due(self.outbox.confirmed, now_s):
            snapshot = Snapshot(
                camera=rig.name,
                session=rig.session,
                number=portrait.number,
                event=portrait.event,
                box=portrait.box,
                tail=portrait.jpeg,
            )
            rig.link.publish(snapshot)
            self._uplink_free_s = now_s + rig.pause_after_s(portrait.jpeg)

    def _take_receipt(self, receipt: Receipt, at_s: float) -> None:
        self._journal.confirm(self.outbox.confirm(receipt.session, receipt.through))
        if receipt.session == self._rig.session and receipt.snapshot is not None:
            self._album.confirm(receipt.snapshot, at_s)
