"""Where boxes stand in the picture."""

import cv2
import numpy as np

from common.boxes import Floats, Mask


def feet(boxes: Floats) -> Floats:
    """The bottom centre of each box, where the object meets the ground."""
    return np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]])


def within(polygon: Floats, points: Floats) -> Mask:
    """Which `points` lie inside `polygon` or on its outline."""
    outline = np.asarray(polygon, np.float32)
    sides = [cv2.pointPolygonTest(outline, point, measureDist=False) for point in points.tolist()]
    return np.array(sides) >= 0
