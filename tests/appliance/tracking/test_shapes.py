import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.tracking.shapes import widening
from common.boxes import Detections
from common.classes import CLASS_IDS

SIZE = np.array([640, 360], np.float32)


def widened(width, kind="person", velocity=(60, 0), left=200):
    box = np.array([[left, 100, left + width, 200]], np.float32)
    found = Detections(box, np.ones(1), np.array([CLASS_IDS[kind]]))
    return (box + widening(found, np.array([[*velocity, 0]]), SIZE))[0]


@given(st.integers(5, 69).filter(lambda width: width != 40), st.sampled_from([-60, 60]))
def test_a_walker_moves_towards_the_average_width_and_keeps_centre_and_height(width, speed):
    left, top, right, bottom = widened(width, velocity=(speed, 0))
    assert min(width, 40) < right - left < max(width, 40)
    assert (left + right, top, bottom) == pytest.approx((400 + width, 100, 200))


@pytest.mark.parametrize(
    ("width", "change"),
    [
        (30, {"kind": "car"}),
        (30, {"velocity": (0, 0)}),
        (30, {"velocity": (0, 60)}),
        (30, {"left": 0}),
        (150, {}),
    ],
    ids=["a car", "standing", "coming closer", "cut by the border", "lying"],
)
def test_any_other_box_is_left_as_it_is(width, change):
    left, _, right, _ = widened(width, **change)
    assert right - left == width
