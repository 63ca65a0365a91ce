"""Tracks drawn on a frame, for rendered videos."""

import colorsys

import cv2

from common.boxes import Image, Tracks
from common.classes import CLASS_NAMES

_GOLDEN_RATIO = 0.618  # steps of it around the colour wheel keep neighbouring ids apart
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw(picture: Image, tracks: Tracks | None, *, keyframe: bool) -> Image:
    """A copy of `picture` with a colour for each identity. Keyframes get a white border."""
    canvas = picture.copy()
    height, width = canvas.shape[:2]
    thickness, scale = max(1, width // 500), max(0.4, width / 2000)
    if keyframe:
        cv2.rectangle(canvas, (0, 0), (width - 1, height - 1), (255, 255, 255), 3 * thickness)
    shown = tracks or Tracks()
    rows = zip(
        shown.ids.tolist(),
        shown.boxes.round().astype(int).tolist(),
        shown.classes.tolist(),
        strict=True,
    )
    for identity, (left, top, right, bottom), kind in rows:
        colour = colorsys.hsv_to_rgb(identity * _GOLDEN_RATIO % 1, 0.7, 255)
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, thickness)
        place = (left, max(top - 4, round(24 * scale)))
        cv2.putText(
            canvas, f"{CLASS_NAMES[kind]} {identity}", place, _FONT, scale, colour, thickness
        )
    return canvas
