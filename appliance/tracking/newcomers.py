"""Which detections may start a track, and how much of one is still out of view."""

import numpy as np

from common.boxes import Detections, Floats, Mask, areas, intersections
from common.classes import CLASS_IDS

BORDER_PX = 3
_PERSON = CLASS_IDS["person"]
_PERSON_ASPECT, _OTHER_ASPECT = 0.4, 1.3  # width over height
_WALKING = 0.25  # heights a second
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


def walking(boxes: Floats, velocity: Floats) -> Mask:
    return np.asarray(np.hypot(*velocity[:, :2].T) > _WALKING * (boxes[:, 3] - boxes[:, 1]))


def completed(found: Detections, velocity: Floats, size: Floats) -> Floats:
    """Boxes that are coming in over the border, extended beyond it to their kind's usual shape."""
    near, far = found.boxes[:, :2], found.boxes[:, 2:]
    sides = far - near
    aspect = np.where(found.classes == _PERSON, _PERSON_ASPECT, _OTHER_ASPECT)
    whole = sides[:, ::-1] * np.stack([aspect, 1 / aspect], 1, dtype=np.float32)
    lack = np.clip(whole - sides, 0, 2 * sides)
    heading = velocity[:, :2]
    near = near - lack * ((near < BORDER_PX) & (heading > 0))
    far = far + lack * ((far > size - BORDER_PX) & (heading < 0))
    return np.concatenate([near, far], 1)
