"""Accuracy, and the reward that weighs it against delay."""

from typing import TypeVar

from common.boxes import Floats, best_pairs, iou

Amount = TypeVar("Amount", float, Floats)

# Accuracy is earned by the second and paid for by the keyframe. Counting it at one fixed
# rate makes a setting of alpha mean the same at every frame rate.
REFERENCE_FPS = 25


def agreement(shown: Floats, wanted: Floats) -> float:
    """How well two sets of boxes agree, from 0 to 1. Missing and false boxes cost alike."""
    if not len(shown) or not len(wanted):
        return float(len(shown) == len(wanted))
    overlaps = iou(shown, wanted)
    return float(overlaps[best_pairs(overlaps, 0)].sum()) / max(len(shown), len(wanted))


def reward(
    accuracy: Amount, handling_s: Amount, waiting_s: Amount, alpha: Amount, beta: Amount
) -> Amount:
    """R = A - alpha H - beta W: equation 13 of LTED-Ada."""
    return accuracy - alpha * handling_s - beta * waiting_s


def earned(accuracy: Amount, duration_s: Amount) -> Amount:
    """The A of the reward, for boxes of this accuracy that stay on show for `duration_s`."""
    return accuracy * duration_s * REFERENCE_FPS
