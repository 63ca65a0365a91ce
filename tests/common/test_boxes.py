import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.boxes import Detections, best_pairs, iou, suppress_overlaps
from common.classes import class_ids
from common.errors import TandemError
from common.reward import agreement

place, side = st.integers(-50, 200), st.integers(1, 100)
box = st.builds(lambda x, y, w, h: (x, y, x + w, y + h), place, place, side, side)
boxes = st.lists(box, max_size=8).map(lambda rows: np.array(rows, np.float32).reshape(-1, 4))


def test_iou_of_half_overlapping_squares():
    assert iou(np.array([[0.0, 0, 2, 2]]), np.array([[1.0, 0, 3, 2]])).item() == pytest.approx(
        1 / 3
    )


@given(boxes, boxes)
def test_pairs_are_one_to_one_and_leave_no_good_pair_out(first, second):
    overlaps = iou(first, second)
    rows, columns = best_pairs(overlaps, 0.1)
    assert len(set(rows)) == len(set(columns)) == len(rows)
    assert (overlaps[rows, columns] > 0.1).all()
    assert (np.delete(np.delete(overlaps, rows, 0), columns, 1) <= 0.1).all()


@given(boxes, box)
def test_agreement_is_whole_for_equal_sets_and_falls_with_a_false_box(true, false):
    assert agreement(true, true) == pytest.approx(1)
    assert agreement(np.vstack([true, false]), true) == pytest.approx(len(true) / (len(true) + 1))


def test_one_vehicle_is_not_both_car_and_truck_but_may_hold_a_person():
    found = Detections(
        np.tile([0.0, 0, 9, 9], (3, 1)), np.array([0.6, 0.9, 0.7]), np.array([3, 8, 1])
    )
    assert suppress_overlaps(found, 0.7).classes.tolist() == [8, 1]


def test_class_names_ignore_case_and_suggest_the_nearest():
    assert class_ids([" Person", "TOOTHBRUSH"]) == (1, 90)
    with pytest.raises(TandemError, match=r"'persons'.* person"):
        class_ids(["persons"])
