import pytest

from edge.ageing import DAY_S, Ageing

NOON_S = 1_800_000_000


def test_pictures_expire_after_their_days_though_the_clocks_drift_apart():
    ageing = Ageing()
    for day in range(30):
        unix_s = NOON_S + day * (DAY_S + 2)
        assert ageing.oldest_kept_s(7, unix_s, day * DAY_S) == pytest.approx(
            unix_s - 7 * DAY_S, abs=20
        )


@pytest.mark.parametrize("step_s", [3 * 3600, DAY_S, 400 * DAY_S, -3 * 3600, -400 * DAY_S])
def test_a_step_of_the_clock_ages_nothing_and_expiry_goes_on(step_s):
    ageing = Ageing()
    ageing.oldest_kept_s(1, NOON_S, 0)
    for elapsed_s in range(60, DAY_S, 3600):
        oldest_s = ageing.oldest_kept_s(1, NOON_S + step_s + elapsed_s, elapsed_s)
        assert oldest_s <= min(NOON_S, NOON_S + step_s)
    assert ageing.oldest_kept_s(1, NOON_S + step_s + 2 * DAY_S, 2 * DAY_S) == (
        NOON_S + step_s + DAY_S
    )
