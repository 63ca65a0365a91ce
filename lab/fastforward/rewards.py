"""What a jump from one frame to another earns. Frames count from 0 here."""

import math

import numpy as np

from common.boxes import Mask
from common.pacing import REACH, Pace

# A look is worth taking if it is likely to save this many important seconds from being skipped.
LOOK_PRICE_S = {Pace.SLOW: 0.04, Pace.NORMAL: 0.1, Pace.FAST: 0.6}

PAPER_BETA = 0.8
_PAPER_LEANING = {Pace.SLOW: -0.5, Pace.NORMAL: 0.0, Pace.FAST: 0.5}


def default_reward(important: Mask, start: int, landing: int, fps: float, pace: Pace) -> float:
    """Minus the look's price and the important time that it left out, for each second covered."""
    missed = important[start + REACH + 1 : max(landing - REACH, 0)]
    return -(LOOK_PRICE_S[pace] * fps + int(np.count_nonzero(missed))) / (landing - start)


def paper_reward(important: Mask, start: int, landing: int, actions: int, pace: Pace) -> float:
    """FFNet's hit reward less its skip penalty, leaning to the pace as DMVF's code has it."""
    skipped = landing - start - 1
    missed = int(np.count_nonzero(important[start + 1 : landing]))
    near = range(max(landing - REACH, 0), min(landing + REACH + 1, len(important)))
    hit = sum(math.exp(-((at - landing) ** 2) / 2) for at in near if important[at])
    reward = (PAPER_BETA * (skipped - missed) - missed) / actions + hit / math.sqrt(2 * math.pi)
    return reward * (1 + _PAPER_LEANING[pace] / (1 + math.exp(-skipped)))
