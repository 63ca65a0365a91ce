"""Which detections may start a track."""

import numpy as np

from common.boxes import Detections, Floats, Mask, areas, intersections
from common.classes import CLASS_IDS

_PERSON = CLASS_IDS["person"]
_MOST_SHARED = 0.1


def convincing(found: Detections) -> Mask:
    """The sure detections, less the doubtful people.

    A detector whose scores run high gives them to posts, shop dummies and parts of a crowd too.
    The bar for people rises with the detector's own: from 0.8 to 0.93, but from 0.4 only to 0.5.
    If nobody passes it the light may be poor, and it is safer to believe what there is.
    """
    sure = found.sure_score
    people, bar = found.classes == _PERSON, sure + (1 - sure) * sure**2
    if not (found.scores[people] > bar).any():
        return found.scores > sure
    return found.scores > np.where(people, bar, sure)


def alone(boxes: Floats) -> Mask:
    shared = intersections(boxes, boxes).sum(1) - areas(boxes)
    return np.asarray(shared <= _MOST_SHARED * areas(boxes))
