"""The tracker of the LTED-Ada paper, as the baseline for accuracy and speed."""

import cv2
import numpy as np

from common.boxes import Floats, Image


class PlainFlow:
    """Up to 50 corners a box, OpenCV's default flow at full size, and their mean offset."""

    def __init__(self, keyframe: Image, boxes: Floats) -> None:
        self.boxes = boxes.copy()
        self._picture = keyframe
        points: list[Floats] = [np.empty((0, 2), np.float32)]
        owners = []
        for row, (left, top, right, bottom) in enumerate(np.maximum(boxes, 0).astype(int)):
            patch = keyframe[top:bottom, left:right]
            corners = cv2.goodFeaturesToTrack(patch, 50, 0.01, 3) if patch.size else None
            if corners is not None:
                points.append(np.add(corners.reshape(-1, 2), (left, top), dtype=np.float32))
                owners += [row] * len(corners)
        self._points, self._owners = np.concatenate(points), np.array(owners, int)

    def follow(self, picture: Image) -> None:
        if len(self._points):
            ends, found, _ = cv2.calcOpticalFlowPyrLK(
                self._picture, picture, self._points, self._points.copy()
            )
            kept = found.ravel() == 1
            shifts, self._owners = (ends - self._points)[kept], self._owners[kept]
            totals = np.zeros((len(self.boxes), 2))
            np.add.at(totals, self._owners, shifts)
            counts = np.maximum(np.bincount(self._owners, minlength=len(self.boxes)), 1)
            self.boxes = self.boxes + np.tile(totals / counts[:, None], 2)
            self._points = np.asarray(ends[kept], np.float32)
        self._picture = picture
