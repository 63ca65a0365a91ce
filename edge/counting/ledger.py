"""Stores cameras' reports, confirms them, and publishes the events and totals that they make."""

import math
import time
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from common.link import Link
from common.messages.counting import Receipt, Report, Scene
from common.messages.published import Mark
from common.messages.status import SILENCE_S
from common.parts import Handlers
from edge.counting.clerk import Clerk
from edge.counting.clocks import CameraClock
from edge.counting.today import todays_counts
from edge.store.cameras import known_cameras
from edge.store.preferences import read_preferences
from edge.store.reports import boot_offset_s, store_report
from edge.store.tallies import MINUTE_S

COUNTS_EVERY_S = 30.0
COUNTS_APART_S = 1.0
COUNTS_AT_ONCE = 8  # so that a hundred busy cameras cannot keep the thread from their reports
ROLL_CALL_EVERY_S = 2.0


@dataclass
class _Account:
    """Times are monotonic."""

    clock: CameraClock = field(default_factory=CameraClock)
    scene: Scene | None = None
    heard_s: float = -math.inf
    counted: bool = False
    told: tuple[Mark, int] | None = None  # what `present` gave as its totals were last published
    told_s: float = -math.inf

    def present(self, now_s: float) -> tuple[Mark, int]:
        scene = self.scene if now_s - self.heard_s < SILENCE_S else None
        return (scene.quality, scene.layout_version) if scene else ("missing", 0)

    def is_due(self, now_s: float) -> bool:
        changed = self.counted or self.present(now_s) != self.told
        return now_s - self.told_s >= (COUNTS_APART_S if changed else COUNTS_EVERY_S)


class Ledger(Clerk):
    """A receipt leaves only after the commit. If storing fails, the camera keeps its entries."""

    def __init__(self, link: Link, store: Engine) -> None:
        super().__init__(link)
        self._store = store
        self._accounts: dict[str, _Account] = {}
        self._roll_call_s = -math.inf

    def handlers(self) -> Handlers:
        return {Report: self.later(self.file, "camera", "session"), Scene: self._hear}

    def file(self, report: Report, arrived_s: float) -> None:
        account = self._accounts.get(report.camera) or _Account()
        former_s = boot_offset_s(self._store, report.camera, report.sent_boot)
        offset_s = account.clock.offset_s(former_s, report.sent_s, arrived_s)
        if offset_s is None:
            return
        stored = store_report(self._store, report, offset_s)
        account.counted |= stored.counted
        for event in stored.events:
            self.link.publish(event)
        second = time.time() % MINUTE_S
        self.link.publish(
            Receipt(
                camera=report.camera, session=report.session, through=stored.through, second=second
            )
        )

    def chores(self, now_s: float) -> None:
        monotonic_s = time.monotonic()
        if monotonic_s - self._roll_call_s >= ROLL_CALL_EVERY_S:
            self._roll_call_s = monotonic_s
            names = known_cameras(self._store)
            self._accounts = {name: self._accounts.get(name) or _Account() for name in names}
        due = [(it.told_s, name) for name, it in self._accounts.items() if it.is_due(monotonic_s)]
        if not due or not self.link.connected:
            return
        zone = ZoneInfo(read_preferences(self._store).time_zone)
        for _, name in sorted(due)[:COUNTS_AT_ONCE]:
            account = self._accounts[name]
            account.counted, account.told_s = False, monotonic_s
            account.told = account.present(monotonic_s)
            self.link.publish(todays_counts(self._store, name, zone, now_s, account.told[0]))

    def _hear(self, scene: Scene, at_s: float) -> None:
        if account := self._accounts.get(scene.camera):
            account.scene, account.heard_s = scene, at_s
