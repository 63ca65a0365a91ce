"""What is new in a picture, judged from looks that may be seconds apart."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from appliance.fastforward.alignment import camera_motion, relit, relit_locally, steadied
from common.boxes import Floats, Image, Ints, Mask
from common.pictures import resize

THUMBNAIL_PIXELS = 128 * 96
LEAST_STEP = 14.0  # of 255: a smaller difference from the background is not a change
LEAST_BLOB = 10  # pixels of the thumbnail
SURE_BLOB = 60  # smaller ones that keep coming back are leaves, water or a clock's digits
SETTLE_S = 20.0  # what has not moved for this long is background
DOUBT_S = 1.0  # or for this long, where the background has hardly been seen
NEW_SCENE = 0.6  # the share of changed pixels at which the background is given up
TURNED = 16  # pixels: a camera that is this far from its background needs a new one
FLAT = 2.0  # a picture with less contrast is black, white or covered

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_COLOUR_EDGES = (-0.16, 0.16)  # log ratios between channels: about 17% more of one


@dataclass(frozen=True)
class Change:
    """The part of one picture that is not background. `Change()` is none."""

    share: float = 0.0  # of the picture
    moving: float = 0.0  # the share of the picture that also differs from the previous look
    contrast: float = 0.0  # from 0 to 1
    centre: tuple[float, float] = (0.0, 0.0)  # each from -1 to 1
    colours: Floats = field(default_factory=lambda: np.zeros(0, np.float32))


def thumbnail(image: Image) -> Image:
    height, width = image.shape[:2]
    scale = math.sqrt(THUMBNAIL_PIXELS / (width * height))
    if 0.95 < scale < 1.05:
        return image
    size = max(round(width * scale), 8), max(round(height * scale), 8)
    if scale < 0.15:  # averaging areas is slow on a large picture
        image = resize(image, (2 * size[0], 2 * size[1]))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


class Background:
    """The empty scene. Each picture is steadied, and the scene relit, before they are compared."""

    def __init__(self) -> None:
        self._scene: Floats = np.zeros(0, np.float32)
        self._previous: Floats = self._scene
        self._unrest: Floats = self._scene  # how much each pixel flickers
        self._still_s: Floats = self._scene
        self._proven_s: Floats = self._scene  # how long each pixel has been seen as background
        self._time_s = 0.0

    def compare(self, image: Image, time_s: float) -> Change:
        """What differs from the background in a BGR picture. The background learns from it."""
        # Blurred, so that an edge looks the same wherever it falls between two pixels.
        small = thumbnail(image).astype(np.float32)
        seen = np.asarray(cv2.GaussianBlur(small, (3, 3), 0.6), np.float32)
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if seen.shape != self._scene.shape:
            self._start(seen)
            return Change()
        if _flat(seen) and not _flat(self._scene):
            return Change()
        # Most looks find the scene as it was, and are spared the steadying and relighting.
        if np.count_nonzero(_excess(seen, self._scene) > LEAST_STEP) < LEAST_BLOB:
            return self._subtract(seen, self._scene, elapsed_s)
        motion = camera_motion(self._scene, seen)
        picture = seen if motion is None else steadied(seen, motion, self._scene)
        change = self._subtract(picture, relit(self._scene, picture), elapsed_s)
        turned = motion is not None and np.abs(motion[:, 2]).max() > TURNED
        if turned or change.share > NEW_SCENE:
            self._start(seen)
        return change

    def _subtract(self, picture: Floats, scene: Floats, elapsed_s: float) -> Change:
        excess = _excess(picture, scene)
        least = np.maximum(LEAST_STEP + 3 * self._unrest, 5 * _noise(picture, scene))
        blobs, sizes = _blobs(excess > least)
        candidates = changed = moved = (sizes >= LEAST_BLOB)[blobs]
        if candidates.any():
            moved = _excess(picture, relit(self._previous, picture)) > LEAST_STEP / 2
            sharp = _excess(picture, relit_locally(scene, picture)) > 0.7 * least
            outlined = np.bincount(blobs[sharp], minlength=len(sizes)) >= np.sqrt(sizes)
            changed = candidates & (outlined & ~_ghosts(blobs, picture, scene, moved))[blobs]
        self._still_s = np.where(changed & ~moved, self._still_s + elapsed_s, 0)
        # The first picture may hold a passer-by or a shadow, so it soon gives way.
        changed = changed & (self._still_s < np.clip(self._proven_s, DOUBT_S, SETTLE_S))
        self._proven_s += elapsed_s * ~changed

        self._previous = picture
        self._learn(picture, scene, changed, settled=candidates & ~changed)
        restless = np.where(_grown((sizes >= SURE_BLOB)[blobs]), 0, np.minimum(excess, least))
        self._unrest += min(elapsed_s / 30, 0.1) * (restless - self._unrest)
        return _describe(picture, changed, moved, excess)

    def _start(self, picture: Floats) -> None:
        self._scene = self._previous = picture
        self._unrest = np.zeros(picture.shape[:2], np.float32)
        self._still_s = np.zeros(picture.shape[:2], np.float32)
        self._proven_s = np.zeros(picture.shape[:2], np.float32)

    def _learn(self, picture: Floats, scene: Floats, changed: Mask, settled: Mask) -> None:
        rate = np.where(_grown(changed), 0, 0.25).astype(np.float32)
        rate[_grown(settled) & ~changed] = 1
        self._scene = scene + rate[..., None] * (picture - scene)


def _flat(picture: Floats) -> bool:
    return bool(cv2.meanStdDev(picture)[1].max() < FLAT)


def _excess(picture: Floats, scene: Floats) -> Floats:
    """How far each pixel is from any value that `scene` takes within half a pixel of it."""
    over = picture - (scene + cv2.dilate(scene, _NEIGHBOURS)) / 2
    under = (scene + cv2.erode(scene, _NEIGHBOURS)) / 2 - picture
    blue, green, red = cv2.split(np.maximum(over, under))
    worst: Floats = np.maximum(np.maximum(blue, green), np.maximum(red, 0))
    return worst


def _noise(picture: Floats, scene: Floats) -> float:
    """The sensor's noise, from the quietest quarter of the picture."""
    differences = np.abs(picture[::3, ::3, 1] - scene[::3, ::3, 1]).ravel()
    quarter = len(differences) // 4
    return min(2 * float(np.partition(differences, quarter)[quarter]), 6.0)


def _grown(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _NEIGHBOURS) > 0


def _blobs(mask: Mask) -> tuple[Ints, Ints]:
    """A number for each pixel's blob, and the blobs' sizes. Blob 0 is the rest.

    It has size 0, as has a mere line, which is what a shaken edge leaves.
    """
    count, numbers = cv2.connectedComponents(_grown(mask).view(np.uint8))
    blobs = np.asarray(numbers, np.intp) * mask
    solid = mask[1:, 1:] & mask[:-1, 1:] & mask[1:, :-1] & mask[:-1, :-1]
    thick = np.bincount(blobs[1:, 1:][solid], minlength=count) >= 2
    return blobs, np.bincount(blobs[mask], minlength=count) * thick


def _ghosts(blobs: Ints, picture: Floats, scene: Floats, moved: Mask) -> Mask:
    """Which blobs are holes that an object left: still, and outlined only in the background."""
    inside = blobs > 0
    rim = inside & _grown(~inside)
    count = int(blobs.max()) + 1

    def outline(image: Floats) -> Floats:
        edges = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _NEIGHBOURS)
        return np.bincount(blobs[rim], edges[rim].sum(1), count).astype(np.float32)

    pixels = np.bincount(blobs[inside], minlength=count)
    still = np.bincount(blobs[inside & moved], minlength=count) < 0.1 * pixels
    return still & (outline(picture) < 0.8 * outline(scene))


def _describe(picture: Floats, changed: Mask, moved: Mask, excess: Floats) -> Change:
    rows, columns = np.nonzero(changed)
    if len(rows) < LEAST_BLOB:
        return Change()
    height, width = changed.shape
    return Change(
        share=len(rows) / changed.size,
        moving=float((changed & moved).mean()),
        contrast=float(excess[changed].mean()) / 255,
        centre=(2 * float(columns.mean()) / width - 1, 2 * float(rows.mean()) / height - 1),
        colours=_colours(picture[changed]),
    )


def _colours(pixels: Floats) -> Floats:
    """A histogram over three levels each of lightness, redness and blueness.

    Unlike the whole picture, the colours of an object are much the same from any side.
    """
    blue, green, red = np.log(pixels + 40).T
    bins = (
        9 * np.digitize(pixels[:, 1], (85, 170))
        + 3 * np.digitize(red - green, _COLOUR_EDGES)
        + np.digitize(blue - green, _COLOUR_EDGES)
    )
    return np.sqrt(np.bincount(bins, minlength=27) / len(bins)).astype(np.float32)
