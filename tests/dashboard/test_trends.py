import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dashboard.trends import Trend


@given(st.lists(st.tuples(st.integers(0, 60), st.none() | st.integers(-9, 9))), st.integers(0, 20))
def test_each_bin_is_the_mean_of_its_known_values_or_a_gap(samples, later_s):
    trend = Trend(measures=1, step_s=3, length=6)
    for at_s, value in sorted(samples, key=lambda sample: sample[0]):
        trend.add(at_s, [value])
    now_s = max((at_s for at_s, _ in samples), default=0) + later_s
    starts_s, means = trend.read(now_s)
    assert starts_s.tolist() == [(now_s // 3 - back) * 3 for back in (5, 4, 3, 2, 1)]
    for start_s, (mean,) in zip(starts_s, means, strict=True):
        values = [v for at_s, v in samples if v is not None and start_s <= at_s < start_s + 3]
        np.testing.assert_allclose(mean, np.mean(values) if values else np.nan, rtol=1e-6)
