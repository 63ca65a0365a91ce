"""How much of what matters a selection of frames shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from common.boxes import Mask
from common.pacing import REACH


@dataclass(frozen=True)
class Coverage:
    important: int  # frames that matter in some view
    view_aware: int  # of those, the ones covered by a view in which they matter
    any_view: int  # and the ones covered by any view
    events: int  # unbroken runs of important frames
    events_missed: int  # those with no view-aware cover at all


def runs(mask: Mask) -> list[tuple[int, int]]:
    """The start and stop of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def covered(frames: ArrayLike, length: int, reach: int = REACH) -> Mask:
    """Which of `length` frames lie within `reach` of one of `frames`, numbered from 1."""
    near = np.asarray(frames, int)[:, None] - 1 + np.arange(-reach, reach + 1)
    mask = np.zeros(length, bool)
    mask[near[(near >= 0) & (near < length)]] = True
    return mask


def measure(labels: Sequence[Mask], frames: Sequence[ArrayLike], reach: int = REACH) -> Coverage:
    """The coverage of each view's `frames`, given which of its frames are important."""
    length = max(map(len, labels))
    matters = np.array([np.pad(each, (0, length - len(each))) for each in labels])
    shown = np.array([covered(each, length, reach) for each in frames])
    important, seen = matters.any(0), (matters & shown).any(0)
    events = runs(np.asarray(important))
    return Coverage(
        important=int(important.sum()),
        view_aware=int(seen.sum()),
        any_view=int((important & shown.any(0)).sum()),
        events=len(events),
        events_missed=sum(not seen[start:stop].any() for start, stop in events),
    )
