import time
from contextlib import closing

from common.messages.counting import Receipt, Report
from common.settings import ServerSettings
from edge.counting.ledger import Ledger
from edge.store.database import migrate, open_store
from tests.support.brokers import wait_until
from tests.support.reports import Outbox, passing, report


def test_a_slow_store_gets_only_the_newest_of_each_cameras_repeated_reports(tmp_path):
    migrate(store := open_store(ServerSettings(data_folder=tmp_path)))
    with closing(Ledger(link := Outbox(), store)) as ledger:
        hear, facts = ledger.handlers()[Report], []
        for event in range(60):  # with no receipt, each report repeats the one before
            facts += passing(event, at_s=event + 1)
            for camera in "gate", "yard":
                hear(report(facts, camera=camera), time.monotonic())
        ledger.tick(time.monotonic())  # only now does the store get to work
        wait_until(lambda: len(link.of(Receipt)) >= 2)
    store.dispose()
    assert [(it.camera, it.through) for it in link.of(Receipt)] == [("gate", 180), ("yard", 180)]
