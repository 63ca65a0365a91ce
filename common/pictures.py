"""Pictures on the wire, as JPEG."""

import math
import struct

import cv2
import numpy as np

from common.boxes import Image
from common.errors import TandemError

# Detectors work at about half a megapixel, so more would only load the uplink.
KEYFRAME_PIXELS = 960 * 544
KEYFRAME_QUALITY = 50
# A detector enlarges a small picture, and the blocks of its JPEG with it.
SMALL_PIXELS, FINE_QUALITY = 640 * 480, 80
PREVIEW_PIXELS = 640 * 400
PREVIEW_QUALITY = 70
SNAPSHOT_PIXELS = 400 * 400
MAX_PIXELS = 2048 * 2048

_START_OF_IMAGE = b"\xff\xd8"
_BASELINE_FRAME = 0xFFC0
_TABLES_AND_NOTES = {0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, *range(0xFFE0, 0xFFF0)}


def encode_keyframe(image: Image) -> bytes:
    small = image.shape[0] * image.shape[1] < SMALL_PIXELS
    return _encode(image, KEYFRAME_PIXELS, FINE_QUALITY if small else KEYFRAME_QUALITY)


def encode_preview(image: Image) -> bytes:
    return _encode(image, PREVIEW_PIXELS, PREVIEW_QUALITY)


def encode_snapshot(image: Image) -> bytes:
    return _encode(image, SNAPSHOT_PIXELS, FINE_QUALITY)


def decode_picture(jpeg: bytes) -> Image:
    """The BGR picture. A few bytes can claim gigapixels, so the claim is checked first."""
    width, height = _claimed_size(jpeg)
    if not 0 < width * height <= MAX_PIXELS:
        raise TandemError(f"a picture of {width}x{height} is empty or over {MAX_PIXELS} pixels")
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), flags)
    if image is None:
        raise TandemError("the picture is a damaged JPEG")
    return np.asarray(image, np.uint8)


def resize(image: Image, size: tuple[int, int]) -> Image:
    """Halve while that fits, then interpolate: no pixel is skipped, and both steps are fast."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = np.asarray(cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2)))
    return np.asarray(cv2.resize(image, size))


def _encode(image: Image, most_pixels: int, quality: int) -> bytes:
    height, width = image.shape[:2]
    scale = min(math.sqrt(most_pixels / (width * height)), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = resize(image, size) if scale < 1 else image
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", small, options)[1].tobytes()


def _claimed_size(jpeg: bytes) -> tuple[int, int]:
    """Width and height from the frame header (ITU-T T.81, annex B), which OpenCV cannot give."""
    offset = len(_START_OF_IMAGE)
    while jpeg.startswith(_START_OF_IMAGE) and offset + 9 <= len(jpeg):
        marker, length, _, height, width = struct.unpack_from(">HHBHH", jpeg, offset)
        if marker == _BASELINE_FRAME:
            return width, height
        if marker not in _TABLES_AND_NOTES:
            break
        offset += 2 + length
    raise TandemError("the picture is not a baseline JPEG")
