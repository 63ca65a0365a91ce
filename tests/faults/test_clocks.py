"""Wall clocks that are wrong or step, set for whole processes by libfaketime."""

import subprocess
import time

import pytest
from sqlalchemy import select

from common.messages.status import CameraStatus
from edge.store.events import EventRow
from tests.support.audit import Audit, count, rows
from tests.support.brokers import wait_until
from tests.support.premises import PATIENCE_S, Premises

pytestmark = [pytest.mark.soak, pytest.mark.timeout(1200)]

HOUR_S, DAY_S = 3600, 86400


class WallClock:
    """A process with this `environment` reads it. Its monotonic clock stays true."""

    def __init__(self, program, file, lead_s=0):
        ask = [program("faketime"), "-m", "-f", "+0", "printenv", "LD_PRELOAD"]
        self.environment = {
            "LD_PRELOAD": subprocess.check_output(ask, text=True).strip(),
            "FAKETIME_TIMESTAMP_FILE": str(file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        }
        self._file = file
        self.set(lead_s)

    def set(self, lead_s):
        self._file.with_suffix(".new").write_text(f"{lead_s:+}\n")
        self._file.with_suffix(".new").replace(self._file)


def test_wrong_and_stepping_clocks_misplace_and_delete_nothing(program, tmp_path):
    camera_clock = WallClock(program, tmp_path / "camera.clock", -DAY_S)
    edge_clock = WallClock(program, tmp_path / "edge.clock")
    premises = Premises(program, tmp_path)
    premises.edge.environment = edge_clock.environment
    store, statuses = premises.store, []

    def let_things_pass(until=lambda: True):
        def watch():
            while heard := premises.observer.heard(CameraStatus):
                statuses.append(heard.popleft())
            return count(store, EventRow) >= before + 2 and until()

        before = count(store, EventRow)
        wait_until(watch, PATIENCE_S)

    def newest_leads_by(lead_s):
        ((start_s,), *_) = rows(store, select(EventRow.start_s).order_by(EventRow.id.desc()))
        return abs(start_s - lead_s - time.time()) < 30

    with premises, Audit(tmp_path / "state") as audit:
        premises.add_camera("gate", environment=camera_clock.environment)
        premises.draw_layouts()
        first = premises.status("gate", lambda status: status.objects and status.reward)
        for lead_s in -DAY_S, 5 * HOUR_S, 0:
            camera_clock.set(lead_s)
            let_things_pass()
        errors_s = audit.errors_s(store)

        pictures = list(premises.data_folder.glob("*/*/*.jpg"))
        for lead_s in 30 * DAY_S, -5 * HOUR_S, 0:  # the first is longer than pictures are kept
            edge_clock.set(lead_s)
            let_things_pass(lambda lead_s=lead_s: newest_leads_by(lead_s))
        audit.wait_until_stored(store)
        premises.edge.stop()
        kinds = audit.check(store)
        assert rows(store, select(EventRow.placed).distinct()) == [(True,)]
        assert "Traceback" not in premises.edge.log + premises.cameras["gate"].log

    print(f"\nstored once through steps of both clocks: {dict(kinds)}")
    print(f"with the camera's wrong, at most {max(map(abs, errors_s)):.2f} s from their true time")
    assert max(map(abs, errors_s)) < 1
    assert {file.parts[-3] for file in pictures} == {"snapshots", "moments"}
    assert all(file.exists() for file in pictures)
    for status in statuses:
        assert status.session == first.session
        assert status.objects is not None
        assert abs(status.reward) < 100
