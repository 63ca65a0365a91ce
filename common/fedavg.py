"""Federated averaging (McMahan et al., 2017), which is equation 25 of LTED-Ada."""

import math
from collections.abc import Sequence

import numpy as np

from common.boxes import Floats

FADE = 0.1
FURTHEST_STRAY = 0.5


def fedavg(
    models: Sequence[Sequence[Floats]], weights: Sequence[float] | None = None
) -> list[Floats]:
    """The mean of `models`, array by array, as new arrays of the first model's types.

    `weights`, such as counts of samples, give each model its share. Without them all count alike.
    """
    if not models:
        raise ValueError("there are no models to average")
    if len({tuple(array.shape for array in model) for model in models}) > 1:
        raise ValueError("the models differ in shape")
    if weights is not None and not (
        len(weights) == len(models) and min(weights) >= 0 and 0 < sum(weights) < math.inf
    ):
        raise ValueError("each model needs a finite weight of 0 or more, and one must be over 0")
    # Summed in double precision, so that large weights cannot overflow and equal models stay equal.
    return [
        np.average(np.array(arrays, np.float64), 0, weights).astype(arrays[0].dtype)
        for arrays in zip(*models, strict=True)
    ]


def distance(weights: Sequence[Floats], base: Sequence[Floats]) -> float:
    """How far `weights` are from `base`, as a share of its length. Infinite if shapes differ."""
    if [array.shape for array in weights] != [array.shape for array in base]:
        return math.inf
    theirs, ours = (
        np.concatenate([array.ravel() for array in model], dtype=np.float64)
        for model in (weights, base)
    )
    return float(np.linalg.norm(theirs - ours) / np.linalg.norm(ours))


def faded(learned: Sequence[Floats], shipped: Sequence[Floats]) -> list[Floats]:
    """Where a round starts: what has been learned, a little of the way back to what was shipped.

    So only what a site keeps teaching stays, and the errors of months cannot add up. Weights from
    far away, such as another release's, would mix into nonsense, and give way entirely.
    """
    if distance(learned, shipped) > FURTHEST_STRAY:
        return list(shipped)
    return fedavg([learned, shipped], [1 - FADE, FADE])
