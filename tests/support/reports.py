"""What a camera would report, written by hand. Its clock reads 0 at `EPOCH_S`."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np

from common.layout import Layout, Line, Region
from common.messages.boxes import Box
from common.messages.counting import Crossing, Entry, EventEnd, EventStart, Minute, Report, Snapshot
from common.pictures import encode_preview
from edge.store.reports import store_report
from edge.store.shapes import ShapeRow, read_shapes

EPOCH_S = int(datetime(2025, 3, 29, tzinfo=UTC).timestamp())  # Europe's clocks go on a day later
CAMERA = "gate"


def layout(lines=("door",), zones=("yard",)):
    corners = ((0.1, 0.1), (0.9, 0.1), (0.5, 0.9))
    return Layout(
        lines=[Line(name=name, start=(0.5, 0), end=(0.5, 1)) for name in lines],
        zones=[Region(name=name, corners=corners) for name in zones],
    )


def passing(event, at_s, class_name="car", direction="forward", line="door"):
    """An object that appears, crosses at `at_s` and leaves."""
    common = {"event": event, "class_name": class_name}
    return [
        EventStart(at_s=at_s - 1, score=0.6, **common),
        Crossing(at_s=at_s, line=line, direction=direction, **common),
        EventEnd(at_s=at_s + 1, score=0.9, **common),
    ]


def minutes(from_s, until_s, quality="good", cause=None, version=1):
    """One for each ten minutes, which is the most that the edge takes."""
    same = {"quality": quality, "cause": cause, "layout_version": version}
    starts = np.arange(from_s, until_s, 600).tolist()
    return [Minute(at_s=at_s, until_s=min(at_s + 600, until_s), **same) for at_s in starts]


def report(facts, first=1, sent_s=10**6, **fields):
    entries = [Entry(number=first + index, fact=fact) for index, fact in enumerate(facts)]
    fields = {"camera": CAMERA, "session": "s", "boot": "b", "sent_boot": "b"} | fields
    return Report(sent_s=sent_s, entries=entries, **fields)


def file_all(store, facts, epoch_s=EPOCH_S, **fields):
    """Store a whole session."""
    for first in range(0, len(facts), 200):
        store_report(store, report(facts[first : first + 200], first + 1, **fields), epoch_s)


def snapshot(event, number=1, shade=90, **fields):
    jpeg = encode_preview(np.full((48, 64, 3), shade, np.uint8))
    box = Box(edges=(0.2, 0.2, 0.8, 0.8), score=0.9, class_id=3)
    fields = {"camera": CAMERA, "session": "s", "tail": jpeg} | fields
    return Snapshot(number=number, event=event, box=box, **fields)


def shape_id(store, name, camera=CAMERA):
    return read_shapes(store, ShapeRow.camera == camera, ShapeRow.name == name)[0].id


class Outbox:
    """Stands where a part expects its link, and keeps what it publishes."""

    connected = True

    def __init__(self):
        self.sent, self.rejected, self.dropped = [], [], Counter()

    def publish(self, message):
        message.encode()
        self.sent.append(message)
        return True

    def reject(self, cause):
        self.rejected.append(cause)

    def of(self, kind):
        return [message for message in self.sent if isinstance(message, kind)]
