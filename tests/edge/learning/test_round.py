import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.messages.learning import LocalWeights
from edge.learning.round import LONGEST_MOVE, Round

BASE = [np.ones((3, 2), np.float32), np.ones(2, np.float32)]


def offered(weights, camera="a", round=7, inputs="layout"):
    message = LocalWeights.holding(weights, camera=camera, round=round, inputs=inputs)
    return LocalWeights.decode(message.path, message.encode())


def moved(by):
    return [array + np.float32(by) for array in BASE]


def test_the_average_is_of_those_that_answered():
    round_ = Round(7, BASE, "layout", "abc")
    assert round_.average() is None
    assert round_.offer(offered(moved(0.1))) is None
    assert round_.offer(offered(moved(-0.04), "b")) is None
    assert round_.awaited == {"c"}
    for array, wanted in zip(round_.average(), moved(0.03), strict=True):
        np.testing.assert_allclose(array, wanted, rtol=1e-6)


@pytest.mark.parametrize(
    ("message", "refusal"),
    [
        (offered(moved(np.nan)), "not finite"),
        (offered(moved(np.inf)), "not finite"),
        (offered(moved(3e38)), "outsized"),
        (offered(moved(-0.3)), "outsized"),
        (offered([BASE[0].T, BASE[1]]), "wrong shape"),
        (offered([]), "wrong shape"),
        (offered(BASE, inputs="another layout"), "wrong shape"),
        (offered(BASE).model_copy(update={"tail": b"short"}), "wrong shape"),
        (offered(BASE, round=6), "old round"),
        (offered(BASE, "stranger"), "not awaited"),
    ],
)
def test_bad_weights_are_refused(message, refusal):
    round_ = Round(7, BASE, "layout", "a")
    assert round_.offer(message) == refusal
    assert round_.average() is None


def test_a_camera_counts_once_and_an_old_message_does_not_use_up_its_turn():
    round_ = Round(7, BASE, "layout", "ab")
    offers = offered(BASE, round=6), offered(BASE), offered(BASE)
    assert list(map(round_.offer, offers)) == ["old round", None, "not awaited"]


@given(st.lists(st.floats(width=32) | st.floats(-0.5, 0.5, width=32), min_size=1, max_size=6))
def test_whatever_is_offered_the_average_stays_near(moves):
    round_ = Round(7, BASE, "layout", [*map(str, range(len(moves))), "honest"])
    round_.offer(offered(BASE, "honest"))
    for number, move in enumerate(moves):
        round_.offer(offered(moved(move), str(number)))
    assert not round_.awaited
    assert all(np.abs(array - 1).max() <= LONGEST_MOVE + 1e-6 for array in round_.average())
