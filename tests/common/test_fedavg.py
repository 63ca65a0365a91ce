import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.fedavg import FADE, faded, fedavg


def model(value):
    return [np.full((2, 3), value, np.float32), np.full(3, -value, np.float32)]


def test_models_count_alike_by_default():
    np.testing.assert_equal(fedavg([model(1), model(2), model(6)]), model(3))


def test_weights_set_each_share():
    np.testing.assert_equal(fedavg([model(0), model(4), model(99)], [10, 30, 0]), model(3))


def test_the_result_is_new_and_keeps_the_type():
    only = model(1)
    mean = fedavg([only])
    mean[0] += 1
    assert mean[0].dtype == np.float32
    np.testing.assert_equal(only, model(1))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(
        st.tuples(st.floats(allow_nan=False, allow_infinity=False, width=32), st.integers(1, 9999)),
        min_size=1,
        max_size=8,
    )
)
def test_the_mean_lies_between_the_models(pairs):
    values, weights = zip(*pairs, strict=True)
    mean = fedavg([model(value) for value in values], weights)
    assert min(values) <= mean[0][0, 0] <= max(values)


@pytest.mark.parametrize(
    ("models", "weights", "cause"),
    [
        ([], None, "no models"),
        ([model(1), model(1)[:1]], None, "shape"),
        ([model(1), model(1)[::-1]], None, "shape"),
        *[
            ([model(1), model(2)], weights, "weight")
            for weights in ([1], [0, 0], [2, -1], [1, math.nan], [1, math.inf])
        ],
    ],
)
def test_what_cannot_be_averaged_is_refused(models, weights, cause):
    with pytest.raises(ValueError, match=cause):
        fedavg(models, weights)


@given(st.floats(-0.02, 0.02))
def test_many_rounds_that_all_err_alike_stray_no_further_than_ten(error):
    shipped = learned = model(1)
    for _ in range(150):
        learned = [array + np.float32(error) for array in faded(learned, shipped)]
    assert learned[0] == pytest.approx(1 + error / FADE, abs=1e-4)


@pytest.mark.parametrize("stranger", [model(-1), model(1)[:1]])
def test_weights_of_another_descent_give_way_to_the_shipped(stranger):
    np.testing.assert_equal(faded(stranger, model(1)), model(1))
