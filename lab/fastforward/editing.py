"""From the looks that a group kept to the frames of its summary, in order."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from common.boxes import Floats, Ints, Mask
from common.pacing import REACH
from edge.fastforward.summary import CARD_S, CUT_S
from lab.fastforward.baselines import uniform
from lab.fastforward.coverage import runs
from lab.fastforward.group import Selection, View

LONGEST_SHARE = 1 / 3  # of the recording, unless a length is asked for


class Take(NamedTuple):
    """A stretch of one view."""

    start_s: float
    camera: str
    frames: Ints


def summary_fps(views: Mapping[str, View]) -> float:
    return min(max(view.fps for view in views.values()), 60)


def edit(
    views: Mapping[str, View], selections: Mapping[str, Selection], length_s: float | None = None
) -> list[Take]:
    """The takes by their start. If they run longer than `length_s`, each is sped up alike."""
    takes = sorted(
        (
            take
            for name, view in views.items()
            for take in _takes(name, view, _around(selections[name], view.times_s))
        ),
        key=lambda take: take[:2],
    )
    length_s = length_s or LONGEST_SHARE * max(view.times_s[-1] for view in views.values())
    room = math.floor(length_s * summary_fps(views))
    total = sum(len(take.frames) for take in takes)
    if total <= room:
        return takes
    # Each take keeps one frame whatever the length, so that no event is lost.
    share = max(room - len(takes), 0) / total
    return [
        take._replace(frames=_spread(take.frames, 1 + math.floor(share * len(take.frames))))
        for take in takes
    ]


def frames_of(camera: str, takes: list[Take]) -> Ints:
    return np.concatenate([np.zeros(0, int), *(t.frames for t in takes if t.camera == camera)])


def _around(selection: Selection, times_s: Floats) -> Ints:
    """The kept looks with the frames that they stand for, but not towards an empty look."""
    processed = np.asarray(selection.processed)
    full = np.isin(processed, selection.worth_keeping)
    kept = _with_glimpses(np.isin(processed, selection.kept), full, times_s[processed - 1])
    beside = np.pad(full, 1, constant_values=True)
    wanted = np.zeros(len(times_s) + 1, bool)
    for place in np.flatnonzero(kept):
        number, before, after = processed[place], beside[place], beside[place + 2]
        lone = not before and not after  # it would be one frame, too brief to see
        wanted[max(number - REACH * (before or lone), 1) : number + REACH * (after or lone) + 1] = 1
    wanted[processed[~full]] = False
    return np.flatnonzero(wanted)


def _with_glimpses(kept: Mask, full: Mask, times_s: Floats) -> Mask:
    """The `kept` looks, and one more for each `CARD_S` of an event that was all pruned.

    Colours can match by chance, and the files may not even show the same place.
    """
    kept = kept.copy()
    for start, stop in runs(full):
        for part in _parts(times_s[start:stop]):
            if not kept[start + part].any():
                kept[start + part[len(part) // 2]] = True
    return kept


def _takes(camera: str, view: View, frames: Ints) -> list[Take]:
    times_s = view.times_s[frames - 1]
    return [
        Take(float(times_s[run[part[0]]]), camera, frames[run[part]])
        for run in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(times_s) > CUT_S) + 1)
        if len(run)
        for part in _parts(times_s[run])
    ]


def _parts(times_s: Floats) -> list[Ints]:
    """The indices of rising times, in equal parts of up to about `CARD_S`."""
    count = math.ceil((times_s[-1] - times_s[0]) / CARD_S + 1e-9)
    return np.array_split(np.arange(len(times_s)), min(count, len(times_s)))


def _spread(frames: Ints, count: int) -> Ints:
    return frames[uniform(len(frames), count, phase=0.5) - 1]
