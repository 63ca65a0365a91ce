"""Blanking what is private."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from common.boxes import Image
from common.frames import Frame
from common.layout import Region


def blanked(frame: Frame, regions: Sequence[Region]) -> Frame:
    """`frame` with `regions` black in both its pictures, up to and including their outlines."""
    if not regions:
        return frame
    outlines = [np.rint(np.multiply(each.corners, frame.size)).astype(np.int32) for each in regions]

    def blank(picture: Image) -> Image:
        picture = picture.copy()
        for outline in outlines:  # one at a time, or OpenCV leaves their overlap clear
            cv2.fillPoly(picture, [outline], (0, 0, 0))
        cv2.polylines(picture, outlines, isClosed=True, color=(0, 0, 0), thickness=3)
        return picture

    return replace(frame, grey=blank(frame.grey), colour=lambda: blank(frame.colour()))
