"""Synthetic views of a quiet yard, through which a figure walks at known times."""

import math

import cv2
import numpy as np

from common.pacing import Buffer, Look, Pace
from common.video import VideoWriter
from lab.fastforward.scenes import Clip

FPS = 25
SIZE = (128, 96)
RED, BLUE = (30, 30, 220), (220, 60, 20)
_EMPTY, _STEPS = 60, 250  # the footage: empty frames, then a walk


def yard(seed=0, size=SIZE):
    coarse = np.random.default_rng(seed).integers(80, 170, (size[1] // 8, size[0] // 8), np.uint8)
    grey = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)


def with_figure(picture, step, colour=RED):
    height, width = picture.shape[:2]
    left, top = round(width * (0.45 + 0.35 * math.sin(step / 30))), height // 3
    picture = picture.copy()
    picture[top : top + height // 3, left : left + width // 10] = colour
    return picture


def noisy(picture, rng, deviation=2):
    return (picture + rng.normal(0, deviation, picture.shape)).clip(0, 255).astype(np.uint8)


def view(seconds, events, *, seed=0, colour=RED):
    """A clip in which the figure is in view during each (start_s, end_s) of `events`."""
    rng, empty = np.random.default_rng(seed), yard(seed)
    pictures = [noisy(empty, rng) for _ in range(_EMPTY)]
    pictures += [with_figure(pictures[step % _EMPTY], step, colour) for step in range(_STEPS)]
    order = np.arange(seconds * FPS) % _EMPTY
    for start_s, end_s in events:
        frames = np.arange(round(start_s * FPS), round(end_s * FPS))
        order[frames] = _EMPTY + frames % _STEPS
    return Clip(FPS, np.array(pictures), np.arange(len(pictures)) >= _EMPTY, None, order)


def write_view(path, clip, *, size=SIZE, fps=FPS):
    with VideoWriter(path, fps) as writer:
        for index in clip.order[:: round(FPS / fps)]:
            writer.write(cv2.resize(clip.pictures[index], size))
    return path


def buffer(camera, *features, time_s=0.0, change=0.01, pace=Pace.NORMAL):
    """One look for each one-dimensional feature; None is a look that showed nothing."""
    looks = tuple(
        Look(
            frame=round(time_s * FPS) + 9 * index + 1,
            time_s=time_s + 0.36 * index,
            change=0 if feature is None else change,
            features=() if feature is None else (feature,),
        )
        for index, feature in enumerate(features)
    )
    return Buffer(camera=camera, pace=pace, looks=looks)
