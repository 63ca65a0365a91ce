import numpy as np
import pytest

from lab.paper.claims import Claim, Order, episodes_to_settle, smoothed, verdict


def beats_both(ada):
    return Claim(11, "Ada wins.", [Order("reward", {"Ada": ada}, {"IntV": 10, "Rand": 5})])


@pytest.mark.parametrize(
    ("rewards", "holding", "reproduced"),
    [
        ([11, 12, 13], 3, True),
        ([9, 12, 13], 2, True),
        ([7, 8, 9], 0, False),
        ([10.01], 0, False),  # a tie
        ([9, 9, 99], 1, False),  # one lucky seed carries the mean
        ([11, 11, -99], 2, False),  # most seeds, but not the mean
        ([9, 13], 1, False),
    ],
)
def test_a_claim_needs_the_mean_and_most_seeds(rewards, holding, reproduced):
    result = verdict([beats_both(reward) for reward in rewards])
    assert (result.seeds_holding, result.reproduced) == (holding, reproduced)
    assert result.claim.orders[0].above["Ada"] == pytest.approx(np.mean(rewards))


def test_one_failing_part_fails_a_claim():
    assert not Claim(11, "Both.", [*beats_both(11).orders, *beats_both(9).orders]).holds()


def test_training_settles_once_the_smoothed_curve_stays_near_its_end():
    assert smoothed(np.array([2.0, 4, 6])) == pytest.approx([2, 3, 4])
    assert episodes_to_settle(np.array([-1000.0] * 5 + [100] * 30), frames=300) == 14
    assert episodes_to_settle(np.full(30, 100.0), frames=300) == 0
