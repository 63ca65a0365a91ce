"""Real file systems that fill up and lose power, and what a lasting fault writes to a card."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from sqlalchemy import select, text
from sqlalchemy.exc import DBAPIError

from appliance.learning.shelf import Shelf, load
from appliance.policies.learned import INPUTS, SHIPPED_POLICY
from common.errors import TandemError
from common.files import write_private
from common.settings import CameraSettings, ServerSettings
from edge.store.database import migrate, open_store
from edge.store.events import EventRow, PassageRow, RunRow
from edge.store.preferences import change_preferences
from edge.store.reports import store_report
from models.qfile import export, weights_of
from tests.support.audit import Audit, count, rows
from tests.support.brokers import wait_until
from tests.support.disks import Disk
from tests.support.premises import PATIENCE_S, Premises
from tests.support.reports import EPOCH_S, passing, report

pytestmark = pytest.mark.soak

CUTS = 20
LEAST_FREE_BYTES = 10**8
CARD_MB_A_DAY = 1000
MEASURE_S = 60
BURSTS_OVER_S = 120  # a fault's first syncs and log lines are not rationed


def wait_for_more_counts(premises):
    before = count(premises.store, PassageRow)
    wait_until(lambda: count(premises.store, PassageRow) > before + 2, PATIENCE_S)


def wait_for_tracking(premises):
    for objects in 1, 0, 1:
        premises.status("gate", lambda status, objects=objects: status.objects == objects)


def cost_of_a_day(premises, card):
    """MB on the card and lines in the camera's log, at the rate of the next `MEASURE_S`."""
    log = premises.cameras["gate"]
    before_bytes, before_lines = card.written_bytes(), log.log.count("\n")
    time.sleep(MEASURE_S)
    megabytes = (card.written_bytes() - before_bytes) / 1e6 * 86400 / MEASURE_S
    return megabytes, log.log.count("\n") - before_lines


@pytest.mark.timeout(1800)
def test_full_disks_stop_neither_tracking_nor_counts_and_spare_the_card(program, tmp_path):
    with ExitStack() as stack:
        disk = stack.enter_context(Disk(program, tmp_path / "data"))
        card = stack.enter_context(Disk(program, tmp_path / "state"))
        premises = Premises(program, tmp_path)
        change_preferences(premises.store, {"least_free_bytes": LEAST_FREE_BYTES})
        audit = stack.enter_context(Audit(card.folder))
        stack.enter_context(premises)
        camera = premises.add_camera("gate")
        premises.draw_layouts()

        def pictures(kind="*"):
            return list(disk.folder.glob(f"{kind}/*/*.jpg"))

        wait_until(lambda: len(pictures("snapshots")) > 5 and pictures("moments"), PATIENCE_S)
        costs = {"all is well": cost_of_a_day(premises, card)}

        disk.fill(LEAST_FREE_BYTES // 4)
        wait_until(lambda: not pictures())
        wait_for_more_counts(premises)

        disk.fill()
        time.sleep(BURSTS_OVER_S)
        costs["the edge's disk is full"] = cost_of_a_day(premises, card)
        for service in premises.edge, premises.broker, premises.dashboard:
            service.kill()
            service.start()
        premises.wait_for_dashboard()
        answered = premises.status("gate").keyframes
        premises.status("gate", lambda status: status.keyframes > answered + 10)
        wait_for_tracking(premises)
        assert not [file for file in disk.empty_files() if not file.name.endswith("-wal")]
        disk.clear()
        audit.wait_until_stored(premises.store)
        wait_until(lambda: pictures("snapshots") and pictures("moments"))

        premises.edge.stop()
        print(f"\nstored once through a full disk: {dict(audit.check(premises.store))}")
        premises.broker.kill()
        time.sleep(MEASURE_S)
        costs["the broker is away"] = cost_of_a_day(premises, card)

        camera.kill()
        card.fill()
        for service in premises.broker, premises.edge, camera:
            service.start()
        wait_until(lambda: "held in memory only" in camera.log, PATIENCE_S)
        wait_for_more_counts(premises)
        assert not card.empty_files()

    for when, (megabytes, lines) in costs.items():
        print(f"{when}: {megabytes:.0f} MB a day on the card, {lines} log lines in {MEASURE_S} s")
        assert megabytes < CARD_MB_A_DAY
        assert lines <= 1


class Writer:
    """Writes version after version of one thing until the power fails."""

    def __init__(self, write, read):
        self._write, self._read = write, read
        self.confirmed = self._attempted = 0

    def write_on(self):
        with suppress(OSError, TandemError, DBAPIError):
            for version in itertools.count(self.confirmed + 1):
                self._attempted = version
                self._write(version)
                self.confirmed = version

    def check(self, promised):
        self.confirmed = self._read()
        assert promised <= self.confirmed <= self._attempted


def database_writer(store):
    def write(version):
        store_report(store, report(passing(version, version), 3 * version - 2), EPOCH_S)

    def read():
        assert rows(store, text("PRAGMA integrity_check")) == [("ok",)]
        ((entries,),) = rows(store, select(RunRow.through))
        assert entries == 3 * count(store, EventRow) == 3 * count(store, PassageRow)
        return entries // 3

    return Writer(write, read)


def settings_writer(file):
    return Writer(
        lambda version: write_private(file, f'name = "{version}"\nsource = "picamera"\n'),
        lambda: int(CameraSettings.read(file).name),
    )


def policy_writer(shelf, caplog):
    *layers, biases = weights_of(SHIPPED_POLICY.read_bytes())

    def write(version):
        shelf.keep_own(load(export([*layers, 0 * biases + version], INPUTS)))
        if "lost in a restart" in caplog.text:
            caplog.clear()
            raise OSError

    return Writer(write, lambda: int(weights_of(shelf.own().model)[-1][0]))


def test_power_cuts_amid_writes_leave_the_last_good_state(program, tmp_path, caplog):
    rng, disk = random.Random(0), Disk(program, tmp_path / "disk")
    with disk:
        migrate(store := open_store(ServerSettings(data_folder=disk.folder)))
        store.dispose()
    writers = {
        "the database": database_writer(store),
        "settings": settings_writer(disk.folder / "camera.toml"),
        "the policy": policy_writer(Shelf(disk.folder, "gate"), caplog),
    }
    for _ in range(CUTS):
        with disk, ThreadPoolExecutor() as threads:
            before = {writer: writer.confirmed for writer in writers.values()}
            writing = [threads.submit(writer.write_on) for writer in before]
            try:
                wait_until(lambda b=before: all(it.confirmed > was for it, was in b.items()))
                time.sleep(rng.uniform(0, 0.1))
            finally:
                # A process would die with the power, so what it hears after this is no promise.
                promises = {name: writer.confirmed for name, writer in writers.items()}
                disk.cut_power()
            for each in writing:
                each.result()
            store.dispose()
        with disk, ExitStack() as stack:
            stack.callback(store.dispose)
            migrate(store)
            for name, writer in writers.items():
                writer.check(promises[name])
    versions = {name: writer.confirmed for name, writer in writers.items()}
    print(f"\n{CUTS} power cuts lost none of these versions: {versions}")
