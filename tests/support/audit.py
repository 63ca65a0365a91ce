"""Checking the edge's store against what the cameras wrote down."""

import json
import os
import threading
import time
from collections import Counter
from contextlib import suppress

from sqlalchemy import func, select

from edge.store.events import EventRow, PassageRow, RunRow
from edge.store.tallies import HOUR_S, UNPLACED, TallyRow
from tests.support.brokers import wait_until


class Audit:
    """Holds each file of the cameras' journals open, so that its lines outlast its deletion."""

    def __init__(self, state_folder):
        self._state_folder = state_folder
        self._files = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._thread.join()
        for descriptor in self._files.values():
            os.close(descriptor)

    def entries(self):
        """Every whole line so far."""
        texts = (os.pread(file, os.fstat(file).st_size, 0) for file in list(self._files.values()))
        return [json.loads(line) for text in texts for line in text.split(b"\n")[:-1]]

    def wait_until_stored(self, store):
        """Wait for the edge to catch up with what has been written by now."""
        written = {(entry["session"], entry["number"]) for entry in self.entries()}

        def is_stored():
            time.sleep(0.1)
            through = dict(rows(store, select(RunRow.session, RunRow.through)))
            return all(number <= through.get(session, 0) for session, number in written)

        wait_until(is_stored)

    def check(self, store):
        """With the edge stopped: it has each entry that it confirmed once, and nothing else.

        Returns how many there are of each kind.
        """
        through = dict(rows(store, select(RunRow.session, RunRow.through)))
        written = Counter(
            (entry["fact"]["kind"], entry["session"], entry["fact"]["event"])
            for entry in self.entries()
            if entry["number"] <= through.get(entry["session"], 0)
            and entry["fact"]["kind"] in ("start", "crossing", "visit")
        )
        events = select(RunRow.session, EventRow.number).join_from(EventRow, RunRow)
        passages = events.add_columns(PassageRow.direction).join_from(EventRow, PassageRow)
        stored = Counter(("start", *event) for event in rows(store, events))
        stored.update(
            ("crossing" if way else "visit", *event) for *event, way in rows(store, passages)
        )
        assert not written - stored, "lost"
        assert not stored - written, "doubled, or made up"

        kinds = Counter(kind for kind, *_ in written.elements())
        sums = select(func.sum(TallyRow.forward + TallyRow.backward), func.sum(TallyRow.visits))
        totals = rows(store, sums.where(TallyRow.span_s.in_([HOUR_S, UNPLACED])))
        assert totals == [(kinds["crossing"], kinds["visit"])]
        return kinds

    def errors_s(self, store):
        """How far each event is from its true time, given that all share this machine's clocks."""
        lead_s = time.time() - time.monotonic()
        true_s = {
            (entry["session"], entry["fact"]["event"]): entry["fact"]["at_s"] + lead_s
            for entry in self.entries()
            if entry["fact"]["kind"] == "start"
        }
        events = select(RunRow.session, EventRow.number, EventRow.start_s).join(EventRow)
        return [at_s - true_s[session, number] for session, number, at_s in rows(store, events)]

    def _watch(self):
        while not self._closing.wait(0.05):
            for path in self._state_folder.glob("*/outbox-*"):
                with suppress(FileNotFoundError):
                    if (inode := path.stat().st_ino) not in self._files:
                        self._files[inode] = os.open(path, os.O_RDONLY)


def rows(store, query):
    with store.connect() as connection:
        return [tuple(row) for row in connection.execute(query)]


def count(store, table):
    return rows(store, select(func.count()).select_from(table))[0][0]
