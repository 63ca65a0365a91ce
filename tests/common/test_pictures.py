import struct

import cv2
import numpy as np
import pytest

from common.errors import TandemError
from common.pictures import KEYFRAME_PIXELS, decode_picture, encode_keyframe
from common.topics import Topic


@pytest.mark.parametrize("size", [(1, 1), (321, 241), (1280, 720), (3840, 2160), (720, 1280)])
def test_a_keyframe_keeps_its_shape_and_colour_and_is_never_enlarged(size):
    width, height = size
    picture = decode_picture(encode_keyframe(np.full((height, width, 3), (200, 90, 10), np.uint8)))
    rows, columns = picture.shape[:2]
    assert rows * columns == pytest.approx(min(width * height, KEYFRAME_PIXELS), rel=0.01)
    assert columns / rows == pytest.approx(width / height, rel=0.01)
    np.testing.assert_allclose(picture[0, 0], (200, 90, 10), atol=3)


def test_even_noise_fits_the_topic():
    noise = np.random.default_rng(0).integers(0, 2, (544, 960, 3), np.uint8) * 255
    assert len(encode_keyframe(noise)) < Topic.KEYFRAME.max_bytes


def test_a_small_file_that_claims_a_huge_picture_is_not_decoded():
    jpeg = bytearray(encode_keyframe(np.zeros((16, 16, 3), np.uint8)))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30000, 30000)
    with pytest.raises(TandemError, match="30000x30000"):
        decode_picture(bytes(jpeg))


def test_what_is_not_a_whole_jpeg_is_refused():
    image = np.zeros((16, 16, 3), np.uint8)
    png = cv2.imencode(".png", image)[1].tobytes()
    for content in b"", b"\xff\xd8", png, encode_keyframe(image)[:200]:
        with pytest.raises(TandemError, match="JPEG"):
            decode_picture(content)
