"""Preparing a picture for a network."""

import cv2
import numpy as np

from common.boxes import Floats, Image

# Red, green and blue, on a scale of 0 to 1.
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

Size = tuple[int, int]  # width and height


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def scaled_size(size: Size, scale: float, multiple: int = 1) -> Size:
    """`size` times `scale`, with each side at the nearest positive multiple of `multiple`."""
    width, height = (max(1, round(side * scale / multiple)) * multiple for side in size)
    return width, height


def coco_size(size: Size) -> Size:
    """The size at which COCO detectors are usually scored: sides of at most 800 and 1333."""
    return scaled_size(size, min(800 / min(size), 1333 / max(size)))


def bgra(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA))


def rgb_planes(image: Image) -> Floats:
    """BGR bytes as PyTorch models take them: planes of red, green and blue, from 0 to 1."""
    return np.asarray(cv2.dnn.blobFromImage(image, 1 / 255, swapRB=True)[0])
