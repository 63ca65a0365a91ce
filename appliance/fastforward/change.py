"""What is new in a picture, judged from looks that may be seconds apart."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from common.boxes import Floats, Image, Ints, Mask

THUMBNAIL_PIXELS = 128 * 96
LEAST_STEP = 14.0  # of 255: a smaller difference from the background is not a change
LEAST_BLOB = 10  # pixels of the thumbnail
SURE_BLOB = 60  # smaller ones that keep coming back are leaves, water or a clock's digits
SETTLE_S = 20.0  # what has not moved for this long is background
NEW_SCENE = 0.6  # the share of changed pixels at which the background is given up
BURNT_OUT = 240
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
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


class Background:
    """The empty scene. Before each comparison it is moved and relit to fit the picture."""

    def __init__(self) -> None:
        self._scene: Floats = np.zeros(0, np.float32)
        self._previous: Floats = self._scene
        self._unrest: Floats = self._scene  # how much each pixel flickers
        self._still_s: Floats = self._scene
        self._time_s = 0.0

    def compare(self, image: Image, time_s: float) -> Change:
        """What differs from the background in a BGR picture. The background learns from it."""
        picture = thumbnail(image).astype(np.float32)
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if cv2.meanStdDev(picture)[1].max() < FLAT and picture.shape == self._scene.shape:
            return Change()
        if picture.shape != self._scene.shape:
            self._start(picture)
            return Change()

        self._follow_camera(picture)
        scene = _relit(self._scene, picture)
        # What was burnt out may be any brighter than the fit expects.
        scene = np.where(self._scene > BURNT_OUT, np.maximum(scene, picture), scene)
        excess = _excess(picture, scene)
        least = np.maximum(LEAST_STEP + 3 * self._unrest, 5 * _noise(picture, scene))
        blobs, sizes = _blobs(excess > least)
        changed = (sizes >= LEAST_BLOB)[blobs]
        moved = np.ones_like(changed)
        if changed.any():
            moved = _excess(picture, _relit(self._previous, picture)) > LEAST_STEP / 2
            changed &= ~_ghosts(blobs, picture, scene, moved)[blobs]
        self._still_s = np.where(changed & ~moved, self._still_s + elapsed_s, 0)
        changed &= self._still_s < SETTLE_S
        change = _describe(picture, changed, moved, excess)

        if change.share > NEW_SCENE:
            self._start(picture)
            return change
        self._previous = picture
        self._learn(picture, scene, changed, settled=(sizes >= LEAST_BLOB)[blobs] & ~changed)
        restless = np.where(_grown((sizes >= SURE_BLOB)[blobs]), 0, np.minimum(excess, least))
        self._unrest += min(elapsed_s / 30, 0.1) * (restless - self._unrest)
        return change

    def _start(self, picture: Floats) -> None:
        self._scene = self._previous = picture
        self._unrest = np.zeros(picture.shape[:2], np.float32)
        self._still_s = np.zeros(picture.shape[:2], np.float32)

    def _follow_camera(self, picture: Floats) -> None:
        """Shift the background by whole pixels, if that brings it nearer to the picture."""
        # Copies, because OpenCV may write into its arguments here.
        (x, y), _ = cv2.phaseCorrelate(self._scene[..., 1].copy(), picture[..., 1].copy())
        if not 0.5 < math.hypot(x, y) < min(picture.shape[:2]) / 3:
            return
        scene = _shifted(self._scene, round(x), round(y), _relit(picture, self._scene))
        if _misfit(scene, picture) < 0.9 * _misfit(self._scene, picture):
            self._scene = scene
            self._previous = _shifted(self._previous, round(x), round(y), picture)

    def _learn(self, picture: Floats, scene: Floats, changed: Mask, settled: Mask) -> None:
        rate = np.where(_grown(changed), 0, 0.25).astype(np.float32)
        rate[_grown(settled) & ~changed] = 1
        self._scene = scene + rate[..., None] * (picture - scene)


def _shifted(picture: Floats, x: int, y: int, behind: Floats) -> Floats:
    result = behind.copy()
    height, width = picture.shape[:2]
    result[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)] = picture[
        max(-y, 0) : height - max(y, 0), max(-x, 0) : width - max(x, 0)
    ]
    return result


def _misfit(scene: Floats, picture: Floats) -> float:
    """How badly the edges agree, which light affects little."""
    difference = np.ascontiguousarray(picture[..., 1] - scene[..., 1])
    return float(np.abs(cv2.Laplacian(difference, -1)).mean())


def _relit(scene: Floats, picture: Floats) -> Floats:
    """`scene` under the light of `picture`: a tone curve and a slope of light for each channel.

    The fit is reweighted towards the pixels that agree, so that objects do not pull it.
    """
    height, width = scene.shape[:2]
    x = np.linspace(-1, 1, width, dtype=np.float32)
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    planes = np.ascontiguousarray(scene.transpose(2, 0, 1))
    terms = np.stack([planes, planes * planes / 255, planes * x, planes * y, 0 * planes + 128], 1)
    known = terms[..., 2::5, 2::5].reshape(3, 5, -1).astype(np.float64)
    wanted = (picture[2::5, 2::5] - scene[2::5, 2::5]).reshape(-1, 3).T[..., None]
    error = wanted - np.median(wanted, axis=1, keepdims=True)
    for scale in (12, 6, 3):
        weighted = known / (1 + ((error / scale) ** 2).mean(0).T) ** 2
        fit = np.linalg.solve(weighted @ known.mT + 100 * np.eye(5), weighted @ wanted)
        error = wanted - known.mT @ fit
    light = fit.mT.astype(np.float32) @ terms.reshape(3, 5, -1)
    return np.asarray(cv2.merge(list((planes + light.reshape(planes.shape)).clip(0, 255))))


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
