"""A made-up scene at 1280x720 and 30 fps, so that a machine can be timed with nothing fetched."""

import math
import time
from collections.abc import Iterator

import cv2
import numpy as np

from common.boxes import Detections, Floats, Image
from common.classes import CLASS_IDS
from common.frames import Frame
from lab.bench.plans import USUAL_ROUND_TRIP_S
from lab.clips import Clip
from lab.labels import Labels

SIZE, FPS = (1280, 720), 30
LOOP_FRAMES = 4 * FPS
_WALKER_SIZE = (28, 60)


def scene(objects: int) -> Iterator[tuple[Image, Floats]]:
    """Each picture of a loop, with its boxes. Red walkers pace to and fro, and never meet."""
    rng = np.random.default_rng(0)
    ground = _texture(rng, SIZE, (60, 60, 30), (190, 190, 110))
    walkers = [_texture(rng, _WALKER_SIZE, (0, 0, 180), (110, 110, 255)) for _ in range(objects)]
    rows = math.ceil(math.sqrt(objects))
    cell = np.array(SIZE) / rows
    middles = (np.column_stack(np.divmod(np.arange(objects), rows)) + 0.5) * cell
    phases = rng.random((objects, 1))
    for index in range(LOOP_FRAMES):
        sway = 0.3 * np.sin(2 * np.pi * (index / LOOP_FRAMES + phases)) * (cell[0], 0)
        corners = np.round(middles + sway - np.array(_WALKER_SIZE) / 2).astype(int)
        boxes = np.hstack([corners, corners + _WALKER_SIZE])
        picture = ground.copy()
        for walker, (left, top, right, bottom) in zip(walkers, boxes, strict=True):
            picture[top:bottom, left:right] = walker
        yield picture, boxes.astype(np.float32)


def scene_clip(objects: int, loops: int) -> Clip:
    frames, detections, truth = [], {}, {}
    for number, (picture, boxes) in enumerate(scene(objects), 1):
        grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8)
        frames.append(Frame(number, 0, grey, grey.copy))
        detections[number] = _people(boxes)
        truth[number] = np.pad(boxes, [(0, 0), (0, 2)], constant_values=1)
    loop = Clip("scene", FPS, frames, detections, Labels(truth))
    return loop.edited(list(detections) * loops, FPS)


class WalkerFinder:
    """Stands in for a detector: it finds the walkers by their colour, and takes as long."""

    name, provider = "walker finder", "none"

    def detect(self, image: Image, hurried: bool = False) -> Detections:
        time.sleep(USUAL_ROUND_TRIP_S)
        red = (image[..., 2] > 150).astype(np.uint8)
        blobs = cv2.connectedComponentsWithStats(red)[2][1:].astype(np.float32)
        blobs = blobs[blobs[:, cv2.CC_STAT_AREA] > 100]
        return _people(np.hstack([blobs[:, :2], blobs[:, :2] + blobs[:, 2:4]]))


def _people(boxes: Floats) -> Detections:
    count = len(boxes)
    return Detections(boxes, np.ones(count, np.float32), np.full(count, CLASS_IDS["person"]))


def _texture(
    rng: np.random.Generator, size: tuple[int, int], dark: tuple[int, ...], light: tuple[int, ...]
) -> Image:
    """Smooth blobs, which survive compression and give optical flow something to hold."""
    coarse = rng.random((size[1] // 8, size[0] // 8), np.float32)
    shade = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)
    return np.asarray(dark + shade[..., None] * np.subtract(light, dark), np.uint8)
