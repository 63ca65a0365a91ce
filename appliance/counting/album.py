"""The best picture of each event, held in memory until the edge confirms it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np

from common.boxes import Floats, Image
from common.frames import Frame
from common.messages.boxes import Box
from common.pictures import encode_snapshot

MAX_BYTES = 8 * 2**20
BETTER_BY = 1.2
RESEND_S = 2.0
UPDATE_EVERY_S = 5.0  # while an event is open
_SURROUNDINGS = 0.3  # of the box's longer side, all round


@dataclass(frozen=True)
class Portrait:
    number: int
    event: int
    box: Box  # within the JPEG
    jpeg: bytes


@dataclass
class _Page:
    start: int  # the number of the entry that began the event
    merit: float = 0
    portrait: Portrait | None = None  # until it is confirmed
    due_s: float = -math.inf
    ended: bool = False


class Album:
    """Past `MAX_BYTES` the oldest pictures are let go. Their events are kept."""

    def __init__(self) -> None:
        self._pages: dict[int, _Page] = {}
        self._numbers = count(1)
        self._bytes = 0
        self._away: Portrait | None = None
        self._resend_s = -math.inf

    def begin(self, event: int, entry: int) -> None:
        self._pages[event] = _Page(entry)

    def end(self, event: int) -> None:
        if page := self._pages.get(event):
            page.ended, page.due_s = True, -math.inf
            self._hold(event, page.portrait)

    def consider(self, frame: Frame, sightings: Iterable[tuple[int, Box]]) -> None:
        """Keep a picture of each event that is now larger, surer or more wholly in view."""
        colour = cache(frame.colour)
        for event, box in sightings:
            page, merit = self._pages.get(event), _merit(box)
            if page and merit > BETTER_BY * page.merit:
                picture, within = _cut_out(colour(), np.multiply(box.edges, frame.size * 2))
                box = box.model_copy(update={"edges": tuple(within.round(5).tolist())})
                page.merit = merit
                self._hold(
                    event, Portrait(next(self._numbers), event, box, encode_snapshot(picture))
                )
        while self._bytes > MAX_BYTES:
            self._hold(next(event for event, page in self._pages.items() if page.portrait), None)

    def due(self, confirmed_entries: int, now_s: float) -> Portrait | None:
        """The one to send now. One is away at a time, and is repeated until it is confirmed."""
        if self._away and now_s < self._resend_s:
            return None
        for page in self._pages.values():
            if page.portrait and page.start <= confirmed_entries and now_s >= page.due_s:
                self._away, self._resend_s = page.portrait, now_s + RESEND_S
                return page.portrait
        return None

    def confirm(self, number: int, now_s: float) -> None:
        if (away := self._away) is None or away.number != number:
            return
        self._away = None
        if page := self._pages.get(away.event):
            page.due_s = now_s if page.ended else now_s + UPDATE_EVERY_S
            if page.portrait is away:
                self._hold(away.event, None)

    def forget_pictures(self) -> None:
        for event, page in list(self._pages.items()):
            page.merit = 0
            self._hold(event, None)

    def _hold(self, event: int, portrait: Portrait | None) -> None:
        page = self._pages[event]
        self._bytes -= len(page.portrait.jpeg) if page.portrait else 0
        self._bytes += len(portrait.jpeg) if portrait else 0
        page.portrait = portrait
        if page.ended and not portrait:
            del self._pages[event]


def _merit(box: Box) -> float:
    left, top, right, bottom = box.edges
    cut_off = min(left, top, 1 - right, 1 - bottom) < 0.005
    return box.score * math.sqrt((right - left) * (bottom - top)) * (0.3 if cut_off else 1)


def _cut_out(picture: Image, box: Floats) -> tuple[Image, Floats]:
    """The object with its surroundings, and its box as fractions of that."""
    margin = _SURROUNDINGS * (box[2:] - box[:2]).max() + 1
    window = (box + np.array([-margin, -margin, margin, margin])).clip(0, picture.shape[1::-1] * 2)
    left, top, right, bottom = window.round().astype(int).tolist()
    within = (box - (left, top) * 2) / ((right - left, bottom - top) * 2)
    return picture[top:bottom, left:right], within.clip(0, 1)
