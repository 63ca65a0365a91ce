"""A synthetic clip whose true boxes are known."""

import math

import cv2
import numpy as np

from common.video import VideoWriter

ROUND_TRIP_FRAMES = 60


def texture(rng, width, height, darkest, brightest):
    """Smooth blobs, which survive compression and give optical flow corners to hold."""
    coarse = rng.random((height // 5 + 2, width // 5 + 2), np.float32)
    shade = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    return (darkest + shade[..., None] * np.subtract(brightest, darkest)).astype(np.uint8)


def walker_pictures(*, frames=60, size=(320, 240)):
    """Yield each BGR picture with its true box. Every 60 frames the walker is where it began."""
    width, height = size
    rng = np.random.default_rng(0)
    background = texture(rng, width, height, (50, 50, 30), (170, 170, 110))
    walker = texture(rng, width // 8, height // 3, (0, 0, 190), (70, 70, 255))
    rows, columns = walker.shape[:2]
    for index in range(frames):
        sway = -math.cos(2 * math.pi * index / ROUND_TRIP_FRAMES)
        left, top = round((width - columns) / 2 + sway * width / 5), height // 3
        picture = background.copy()
        picture[top : top + rows, left : left + columns] = walker
        yield picture, (left, top, left + columns, top + rows)


def write_walker_clip(path, *, frames=60, fps=15, size=(320, 240)):
    """Write a red rectangle that walks to and fro. Return its box in each frame.

    A box is (left, top, right, bottom). The walker's red is over 150 and its green and blue
    under 100; the background's red is under 150.
    """
    boxes = []
    with VideoWriter(path, fps) as writer:
        for picture, box in walker_pictures(frames=frames, size=size):
            writer.write(picture)
            boxes.append(box)
    return boxes


def passer_pictures(*, fps=10, size=(160, 120)):
    """Four seconds in which the red rectangle crosses from left to right, and is then gone."""
    width, height = size
    rng = np.random.default_rng(0)
    background = texture(rng, width, height, (50, 50, 30), (170, 170, 110))
    passer = texture(rng, width // 6, height // 3, (0, 0, 190), (70, 70, 255))
    rows, columns = passer.shape[:2]
    for left in np.linspace(-columns, 2 * width, 4 * fps, dtype=int).tolist():
        picture = np.pad(background, [(0, 0), (columns, 2 * width), (0, 0)])
        picture[rows : 2 * rows, columns + left : 2 * columns + left] = passer
        yield picture[:, columns : columns + width].copy()


def write_passer_clip(path, *, fps=10, size=(160, 120)):
    with VideoWriter(path, fps) as writer:
        for picture in passer_pictures(fps=fps, size=size):
            writer.write(picture)
    return path
