"""Where boxes stand in the picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from common.boxes import Floats, Mask


def feet(boxes: Floats) -> Floats:
    """The bottom centre of each box, where the object meets the ground."""
    return np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]])


def within(polygon: Floats, points: Floats) -> Mask:
    """Which `points` lie inside `polygon` or on its outline."""
    outline = np.asarray(polygon, np.float32)
    return np.array([contains(outline, point) for point in points.tolist()], bool)


def contains(outline: Floats, point: Sequence[float]) -> bool:
    """`within`, for one point and a polygon of float32."""
    return cv2.pointPolygonTest(outline, point, measureDist=False) >= 0
