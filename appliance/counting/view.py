"""Whether the camera still has the view that its layout was drawn on.

It compares outlines, which say where a thumbnail has edges. Light changes those little.
"""

import secrets
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from appliance.counting.quality import lighting
from common.boxes import Floats, Image
from common.pictures import resize

LASTING_S = 10.0
MOST_OUTLINES = 8  # of one view, in different lights
_WIDTH, _HEIGHT = 160, 96
_REACH, _LEEWAY = 12, 3  # thumbnail pixels: how far a tile is sought, and may stray
_TILE_WIDTH, _TILE_HEIGHT = 34, 24
_TILES = list(product(range(0, 72, _TILE_HEIGHT), range(0, 136, _TILE_WIDTH)))
_FAINTEST_EDGE = 8
_LEAST_EDGE_SHARE = 0.04
_LEAST_TILES = 3
_MATCH, _CLEARLY_BETTER = 0.45, 0.15  # correlations
_NEW_LIGHT_EVERY_S = 60.0
_LONGEST_STEP_S = 2.0  # that one picture may speak for

OUTLINE_BYTES = _WIDTH * _HEIGHT // 8


class Match(NamedTuple):
    """Tiles that are in their place, that are elsewhere, and that have edges in both outlines."""

    home: int
    displaced: int
    comparable: int

    @property
    def same(self) -> bool:
        return self.home > self.displaced and 4 * self.home >= self.comparable

    @property
    def strong(self) -> bool:
        return self.home >= max(2 / 3 * self.comparable, _LEAST_TILES)

    @property
    def moved(self) -> bool:
        return self.displaced >= max(self.home, _LEAST_TILES)


def outline_of(grey: Image) -> bytes:
    thumbnail = cv2.GaussianBlur(resize(grey, (_WIDTH, _HEIGHT)).astype(np.float32), (3, 3), 0)
    slope = np.hypot(cv2.Sobel(thumbnail, -1, 1, 0), cv2.Sobel(thumbnail, -1, 0, 1))
    edges = slope > np.maximum(1.2 * cv2.blur(slope, (11, 11)), _FAINTEST_EDGE)
    return np.packbits(edges).tobytes()


def compare(known: bytes, present: bytes) -> Match:
    before, after = _softened(known), _softened(present)
    home = displaced = comparable = 0
    for top, left in _TILES:
        tile = before[top + _REACH :, left + _REACH :][:_TILE_HEIGHT, :_TILE_WIDTH]
        around = after[top:, left:][: _TILE_HEIGHT + 2 * _REACH, : _TILE_WIDTH + 2 * _REACH]
        if min(cv2.mean(tile)[0], cv2.mean(around)[0]) < _LEAST_EDGE_SHARE:
            continue
        scores = cv2.matchTemplate(around, tile, cv2.TM_CCOEFF_NORMED)
        middle = slice(_REACH - _LEEWAY, _REACH + _LEEWAY + 1)
        here, anywhere = float(scores[middle, middle].max()), float(scores.max())
        comparable += 1
        if anywhere > max(here, _MATCH) + _CLEARLY_BETTER:
            displaced += 1
        elif here > _MATCH:
            home += 1
    return Match(home, displaced, comparable)


def _edge_count(outline: bytes) -> int:
    return int.from_bytes(outline).bit_count()


def _softened(outline: bytes) -> Floats:
    edges = np.unpackbits(np.frombuffer(outline, np.uint8)).reshape(_HEIGHT, _WIDTH)
    return np.asarray(cv2.blur(edges.astype(np.float32), (3, 3)), np.float32)


class ViewWatch:
    """It is `suspicious` from the first odd picture. If that lasts, `shift` names it."""

    def __init__(self, outlines: Iterable[bytes] = (), shift: str | None = None) -> None:
        self.outlines = list(outlines)  # the first stays, so that a slow slide adds up
        self.shift = shift
        self.suspicious = False
        self._doubt_s = LASTING_S if shift else 0.0
        self._checked_s = self._learned_s = -np.inf

    def declare_shift(self) -> None:
        self.shift, self._doubt_s = secrets.token_hex(8), LASTING_S

    def look(self, grey: Image, now_s: float) -> None:
        self._checked_s, elapsed_s = now_s, min(now_s - self._checked_s, _LONGEST_STEP_S)
        if (same := self._recognises(grey, now_s)) is None:
            if not self.shift:  # or one odd picture at dusk would withhold the whole night
                self._doubt_s = max(self._doubt_s - elapsed_s, 0)
                self.suspicious &= self._doubt_s > 0
            return
        # Doubt drains faster than it fills, so a view that only shakes never adds up to a shift.
        self._doubt_s = min(max(self._doubt_s + elapsed_s * (-2 if same else 1), 0), LASTING_S)
        self.suspicious = not same
        if not self._doubt_s:
            self.shift = None
        elif self._doubt_s == LASTING_S and not self.shift:
            self.declare_shift()

    def _recognises(self, grey: Image, now_s: float) -> bool | None:
        """None if the picture is too dark or plain to tell."""
        present = outline_of(grey)
        if not self.outlines:
            if not self.shift and compare(present, present).strong:
                self._learn(present, now_s)
            return None
        # Dusk and fog take edges away, and the few that are left match by chance.
        faded = 3 * _edge_count(present) < _edge_count(self.outlines[-1])
        matches = []
        for known in self.outlines[:1] + self.outlines[:0:-1]:
            match = compare(known, present)
            if match.moved and (not faded or 2 * match.displaced >= len(_TILES)):
                return False
            if match.same and match.strong:
                return True
            matches.append(match)
        if any(match.same for match in matches):
            if not self._doubt_s and now_s - self._learned_s > _NEW_LIGHT_EVERY_S:
                self._learn(present, now_s)
            return True
        # A clear picture that resembles nothing: the camera was turned far, or is blocked.
        return False if lighting(grey) is None and not faded else None

    def _learn(self, outline: bytes, now_s: float) -> None:
        self.outlines, self._learned_s = [*self.outlines, outline], now_s
        del self.outlines[1 : 1 - MOST_OUTLINES]
