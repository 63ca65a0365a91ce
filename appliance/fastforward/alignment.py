"""Making two thumbnails of one scene comparable, though the camera shook or the light changed."""

import cv2
import numpy as np

from common.boxes import Floats, Image

STEADY = 0.2  # pixels: a camera that moved less is taken as still
BURNT_OUT = 240
CRUSHED = 6
LEAST_CORNERS = 8


def camera_motion(scene: Floats, picture: Floats) -> Floats | None:
    """The 2x3 matrix from places in `scene` to those in `picture`. None if still or unknown."""
    before, after = _texture(scene), _texture(picture)
    corners = cv2.goodFeaturesToTrack(before, 60, 0.03, 7)
    if corners is None or len(corners) < LEAST_CORNERS:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, corners, corners.copy(), winSize=(11, 11), maxLevel=2
    )
    start, end = corners[found > 0], moved[found > 0]
    if len(start) < LEAST_CORNERS or np.median(np.linalg.norm(end - start, axis=1)) < STEADY:
        return None
    motion, agreeing = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=0.6)
    if motion is None or agreeing.sum() < max(0.4 * len(corners), LEAST_CORNERS):
        return None
    return np.asarray(motion, np.float32)


def steadied(picture: Floats, motion: Floats, scene: Floats) -> Floats:
    """`picture` as it would be without `motion`. What is then missing is taken from `scene`."""
    size = picture.shape[1], picture.shape[0]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(picture, motion, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.ones(size[::-1], np.float32), motion, size, flags=flags) > 0.99
    result = np.asarray(warped, np.float32)
    return np.where(inside[..., None], result, relit(scene, result))


def _texture(picture: Floats) -> Image:
    """Local contrast, which the light changes little."""
    green = picture[..., 1] + 20
    return np.asarray(cv2.convertScaleAbs(128 * green / cv2.blur(green, (15, 15))), np.uint8)


def relit(scene: Floats, picture: Floats) -> Floats:
    """`scene` under the light of `picture`: a tone curve and a slope of light for each channel.

    The fit is reweighted towards the pixels that agree, so that objects do not pull it.
    """
    height, width = scene.shape[:2]
    x = np.linspace(-1, 1, width, dtype=np.float32)
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    planes = np.ascontiguousarray(scene.transpose(2, 0, 1))
    terms = np.stack([planes, planes * planes / 255, planes * x, planes * y, 0 * planes + 128], 1)
    known = terms[..., 2::5, 2::5].reshape(3, 5, -1).astype(np.float64)
    samples = picture[2::5, 2::5].reshape(-1, 3).T[..., None]
    wanted = samples - known[:, :1].mT
    unclipped = ((samples < BURNT_OUT) & (known[:, :1].mT < BURNT_OUT)).mT
    error = wanted - np.median(wanted, axis=1, keepdims=True)
    for scale in (24, 10, 5):
        weighted = unclipped * known / (1 + ((error / scale) ** 2).mean(0).T) ** 2
        fit = np.linalg.solve(weighted @ known.mT + 100 * np.eye(5), weighted @ wanted)
        error = wanted - known.mT @ fit
    light = fit.mT.astype(np.float32) @ terms.reshape(3, 5, -1)
    lit = np.asarray(cv2.merge(list((planes + light.reshape(planes.shape)).clip(0, 255))))
    # What was cut off at white or black may lie anywhere beyond where the fit puts it.
    brightest = cv2.dilate(scene, np.ones((3, 3), np.uint8))
    lit = np.where(brightest > BURNT_OUT, np.maximum(lit, picture), lit)
    return np.where(scene < CRUSHED, np.minimum(lit, picture), lit)


def relit_locally(scene: Floats, picture: Floats) -> Floats:
    """`scene` under any light without sharp edges, such as that through passing clouds."""
    bright, usual = (np.asarray(cv2.blur(each, (9, 9)), np.float32) for each in (picture, scene))
    lit: Floats = (scene + 20) * (bright + 20) / (usual + 20) - 20
    return lit
