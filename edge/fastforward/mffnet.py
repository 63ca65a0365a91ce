"""MFFNet: the edge sets each camera's pace and prunes what they repeat (Lan et al.).

A controller owns no socket or clock. Give it each buffer as it comes, and call `decide` once a
period. The times of looks must be on one clock. Under DMVF it still prunes; its paces go unused.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from common.boxes import Floats
from common.pacing import HOLD_S, MAX_LOOKS, Buffer, Look, Pace, features_of
from common.similarity import best_matches

RHO = 0.5  # frames match above this similarity; unrelated scenes mostly stay below it
TAU = 0.4  # a view is covered once this share of its frames match
REPEAT_S = 0.4  # matching looks this close in time show the same moment
OUTSHONE = 6  # a main view gives way to one in which this many times as much has changed


def matched(frames: Floats, views: Sequence[Floats], rho: float = RHO) -> float:
    """The share of `frames` that match a frame of any of `views`."""
    if not len(frames) or not views:
        return 0.0
    return float((np.max([best_matches(frames, view) for view in views], axis=0) > rho).mean())


def main_score(main: Collection[str], views: Mapping[str, Floats], rho: float = RHO) -> float:
    """How many frames of the other views `main` matches, for each frame of its own."""
    chosen = [views[name] for name in main]
    others = [frames for name, frames in views.items() if name not in main]
    matches = sum(round(matched(frames, chosen, rho) * len(frames)) for frames in others)
    return matches / max(sum(map(len, chosen)), 1)


def main_view(views: Mapping[str, Floats], rho: float = RHO) -> str:
    """The first view with the best `main_score`.

    The paper tries every subset, but none can beat its best member: a set matches no more than
    its members do one by one, and a ratio of sums is at most the largest of its ratios.
    """
    return max(views, key=lambda name: main_score([name], views, rho))


@dataclass(frozen=True)
class Decision:
    paces: dict[str, Pace]  # for every camera that has reported lately
    main_views: tuple[str, ...]
    kept: dict[str, tuple[Look, ...]]  # of the looks received since the last decision


class Controller:
    """The rule: main views go slow, the views that they cover fast, and the rest normal."""

    def __init__(self, rho: float = RHO, tau: float = TAU) -> None:
        self.rho, self.tau = rho, tau
        self.dropped = 0  # the oldest looks, when decisions fall behind
        self._buffers: dict[str, tuple[float, Buffer]] = {}
        self._undecided: dict[str, list[Look]] = {}
        self._last = Decision({}, (), {})

    def receive(self, buffer: Buffer, now_s: float) -> None:
        self._buffers[buffer.camera] = now_s, buffer
        looks = self._undecided.setdefault(buffer.camera, [])
        looks += [look for look in buffer.looks if look.worth_keeping and look not in looks]
        self.dropped += max(len(looks) - MAX_LOOKS, 0)
        del looks[:-MAX_LOOKS]

    def decide(self, now_s: float) -> Decision:
        """A camera whose buffer is late or lost is judged by its last, until that is stale."""
        self._buffers = {n: b for n, b in self._buffers.items() if now_s - b[0] <= HOLD_S}
        sightings = {name: buffer.sightings for name, (_, buffer) in self._buffers.items()}
        change = {name: looks[-1].change for name, looks in sightings.items() if looks}
        # While nobody sees anything, whoever does so first must be free to follow it.
        paces = dict.fromkeys(sightings, Pace.NORMAL)
        if change and len(sightings) > 1:
            holding = [
                name
                for name in self._last.main_views
                if name in change and change[name] * OUTSHONE >= max(change.values())
            ]
            order = sorted(change, key=lambda name: (name not in holding, -change[name], name))
            views = {name: features_of(sightings[name]) for name in order}
            paces = dict.fromkeys(sightings, Pace.FAST) | self.choose(views, holding)
        main_views = tuple(name for name, pace in paces.items() if pace == Pace.SLOW)
        self._last = Decision(paces, main_views, self._prune())
        return self._last

    def choose(self, views: Mapping[str, Floats], holding: Sequence[str]) -> dict[str, Pace]:
        """Paces for the views that see something. Those `holding` were main views, and lead.

        The score favours small buffers, so a main view chosen afresh would change every period.
        Views that no main view covers may show another event, and get a main view of their own.
        """
        paces: dict[str, Pace] = {}
        left = dict(views)
        while left:
            main = next((name for name in holding if name in left), None)
            main = main or main_view(left, self.rho)
            frames = left.pop(main)
            covered = [n for n in left if matched(left[n], [frames], self.rho) >= self.tau]
            paces[main] = Pace.SLOW if covered or not paces else Pace.NORMAL
            paces |= dict.fromkeys(covered, Pace.FAST)
            left = {name: view for name, view in left.items() if name not in covered}
        return paces

    def _prune(self) -> dict[str, tuple[Look, ...]]:
        """Keep all of the main views, and of the others what nobody has shown at that moment."""
        undecided, self._undecided = self._undecided, {}
        main = {name for name, (_, buffer) in self._buffers.items() if buffer.pace == Pace.SLOW}
        kept: dict[str, tuple[Look, ...]] = {}
        for name in sorted(undecided, key=lambda n: (n not in main, -len(undecided[n]), n)):
            shown = [
                look
                for other, looks in (*self._last.kept.items(), *kept.items())
                if other != name and name not in main
                for look in looks
            ]
            if new := tuple(each for each in undecided[name] if not self._repeats(each, shown)):
                kept[name] = new
        return kept

    def _repeats(self, look: Look, shown: Sequence[Look]) -> bool:
        near = [features_of([each]) for each in shown if abs(each.time_s - look.time_s) < REPEAT_S]
        return matched(features_of([look]), near, self.rho) > 0
