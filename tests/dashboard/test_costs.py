import pytest

from common.controls import Controls
from common.messages.status import CameraStatus
from dashboard.costs import Spending


def spending(*, objects=1, **controls):
    """After a minute at alpha 4, with two keyframes of 1000 bytes a second."""
    spent = Spending()
    for second in range(60):
        status = CameraStatus(
            camera="yard",
            session="s",
            controls=Controls(alpha=4, **controls),
            keyframes=2 * second,
            uplink_bytes=2000 * second,
            frames_per_s=10,
            objects=objects,
        )
        spent.add(status, second)
    return spent


def test_the_present_price_costs_what_was_spent_and_four_times_it_costs_half():
    assert spending().at(4) == pytest.approx((2, 2000))
    assert spending().at(16) == pytest.approx((1, 1000))


def test_the_frame_rate_and_the_caps_bound_an_estimate():
    assert spending().at(0.1) == pytest.approx((10, 10_000))
    assert spending(max_keyframes_per_s=3).at(1) == pytest.approx((3, 3000))
    assert spending(max_uplink_kbit_per_s=20).at(1) == pytest.approx((2.5, 2500))


def test_nothing_is_estimated_at_first_when_blind_or_under_a_fixed_rule():
    for spent in Spending(), spending(objects=None), spending(policy="interval:5"):
        assert spent.at(4) is None
