import math

import numpy as np
import pytest
from pydantic import ValidationError

from common.pacing import Buffer, Look, Pace
from common.similarity import best_matches, rescaled, similarities, stand_in


def test_similarity_falls_with_the_distance_not_its_square():
    assert similarities(np.array([[0, 0]]), np.array([[12, 16]])) == pytest.approx(math.exp(-1))


def test_standing_in_is_not_symmetric():
    one, both = np.array([[0.0]]), np.array([[0.0], [20.0]])
    assert stand_in(one, both) == 1
    assert stand_in(both, one) == pytest.approx((1 + math.exp(-1)) / 2)


def test_nothing_and_other_models_match_nothing():
    frames = np.ones((2, 3))
    assert best_matches(frames, np.ones((0, 3))).tolist() == [0, 0]
    assert best_matches(frames, np.ones((1, 4))).tolist() == [0, 0]
    assert stand_in(frames[:0], frames) == 0


def test_rescaling_makes_similarity_independent_of_the_features_scale():
    assert rescaled(np.array([3e-4, 4e-4])) == pytest.approx([12, 16])
    assert rescaled(np.zeros(2)).tolist() == [0, 0]


def test_a_buffer_refuses_mixed_features():
    looks = [Look(frame=n, time_s=n, change=0.1, features=(1.0,) * n) for n in (1, 2)]
    with pytest.raises(ValidationError, match="different lengths"):
        Buffer(camera="a", pace=Pace.SLOW, looks=looks)
