"""How alike frames and views are, as DMVF and MFFNet measure it (Lan et al.)."""

import numpy as np

from common.boxes import Floats

DECAY = 0.05


def rescaled(features: Floats) -> Floats:
    """`features` at the length that suits `DECAY`, whichever model or histogram made them."""
    return features / (DECAY * max(float(np.linalg.norm(features)), 1e-9))


def similarities(first: Floats, second: Floats) -> Floats:
    """exp(-0.05 * distance) between each row of `first` and each row of `second`."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    squares = (first**2).sum(1)[:, None] + (second**2).sum(1) - 2 * first @ second.T
    alike: Floats = np.exp(-DECAY * np.sqrt(squares.clip(0)))
    return alike


def best_matches(frames: Floats, others: Floats) -> Floats:
    """For each of `frames`, its similarity to the most alike of `others`.

    Features of different lengths come from different models, and are not alike at all.
    """
    if not len(others) or frames.shape[1] != others.shape[1]:
        return np.zeros(len(frames))
    best: Floats = similarities(frames, others).max(1)
    return best


def stand_in(frames: Floats, others: Floats) -> float:
    """How well `others` stand in for `frames`, from 0 to 1. It is not symmetric."""
    return float(best_matches(frames, others).mean()) if len(frames) else 0.0
