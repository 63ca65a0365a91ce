"""Boxes that one picture shows amiss: cut by the border, or caught in the middle of a stride."""

import numpy as np

from common.boxes import Detections, Floats, Mask
from common.classes import CLASS_IDS

BORDER_PX = 3
_PERSON = CLASS_IDS["person"]
_PERSON_ASPECT, _OTHER_ASPECT = 0.4, 1.3  # width over height
_UPRIGHT_ASPECT = 0.7
_WALKING = 0.25  # heights a second
_STRIDE_SHARE, _STRIDE_PULL = 0.3, 0.6  # of a width, that a stride can explain; and undone


def at_border(boxes: Floats, size: Floats) -> Mask:
    gaps: Floats = np.minimum(boxes[:, :2], size - boxes[:, 2:]).min(1)
    return gaps < BORDER_PX


def walking(boxes: Floats, speed: Floats) -> Mask:
    return np.asarray(speed > _WALKING * (boxes[:, 3] - boxes[:, 1]))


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


def widening(found: Detections, velocity: Floats, size: Floats) -> Floats:
    """What to add to each box, to give people who walk across the view their average width.

    Their boxes open and close with each step, so a keyframe's width is soon the wrong one.
    """
    width, height = (found.boxes[:, 2:] - found.boxes[:, :2]).T
    striding = (
        (found.classes == _PERSON)
        & (width < _UPRIGHT_ASPECT * height)
        & walking(found.boxes, np.abs(velocity[:, 0]))
        & ~at_border(found.boxes, size)
    )
    most = _STRIDE_SHARE * width
    lack = striding * _STRIDE_PULL * np.clip(_PERSON_ASPECT * height - width, -most, most)
    return np.outer(lack, [-0.5, 0, 0.5, 0]).astype(np.float32)
