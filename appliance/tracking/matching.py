"""Which detection belongs to which track."""

import numpy as np

from appliance.tracking.flow import moved
from common.boxes import Floats, Ints, Mask, best_pairs, iou

_LEAST_SURE_IOU = 0.2
_LEAST_WEAK_IOU = 0.5
_REACH = np.array([[0, 0, 0.9]], np.float32)  # grows a box to 2.5 times its size


def by_overlap(overlap: Floats, believed: Mask, sure: Mask) -> tuple[Ints, Ints]:
    """Pair tracks (rows) and detections. Sure detections and believed tracks choose first."""
    close = overlap > np.where(sure, _LEAST_SURE_IOU, _LEAST_WEAK_IOU)
    rank = (overlap + 0.2 * sure) * np.where(believed, 1, 0.8)[:, None]
    return best_pairs(np.where(close, rank, 0), 0)


def by_nearness(tracked: Floats, detected: Floats, eligible: Mask) -> tuple[Ints, Ints]:
    """A second chance, which keeps the identity of a track that slipped off its object."""
    return best_pairs(iou(moved(tracked, _REACH), moved(detected, _REACH)) * eligible, 0.2)
