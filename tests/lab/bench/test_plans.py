import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.controls import Controls
from lab.bench.plans import RATES, ROUND_TRIPS_S, Plan, judge_follower
from lab.bench.trials import Metronome, run_trial
from lab.clips import load_labelled
from lab.labels import Labels
from lab.replay import Delays
from tests.support.commands import write_labelled_clip


@given(st.integers(5, 30), st.sampled_from(RATES), st.sampled_from(ROUND_TRIPS_S), st.booleans())
def test_no_baseline_sees_an_answer_early_or_a_frame_ahead(fps, rate, round_trip_s, waits):
    plan, lag = Plan.of(150, fps, rate, round_trip_s, waits=waits), math.ceil(round_trip_s * fps)
    lag -= math.isclose(lag - 1, round_trip_s * fps)
    for index, shown in enumerate(plan.shown):
        usable = [keyframe for keyframe in plan.keyframes if keyframe + lag <= index]
        assert (shown and shown[0]) == max(usable, default=None)
        assert not shown or shown[1] == index or (waits and shown[1] < index)
    if waits:
        assert all(later - earlier >= lag for earlier, later in pairwise(plan.keyframes))


def test_a_waiting_cameras_boxes_stand_still_while_a_keyframe_is_away():
    shown = Plan.of(9, 10, 2, 0.2, waits=True).shown
    assert shown == [None, None, (0, 2), (0, 3), (0, 4), (0, 4), (0, 4), (5, 7), (5, 8)]


@pytest.mark.parametrize("rate", [1, 1.25, 2.5])
def test_the_baselines_get_the_keyframes_that_tandem_gets(tmp_path, rate):
    clip = load_labelled(write_labelled_clip(tmp_path, frames=30)).edited(range(1, 31), 7)
    sent = run_trial(clip, Controls(), Metronome(1 / rate), Delays.fixed(0.2)).tally.keyframes
    assert [index + 1 for index in Plan.of(30, 7, rate, 0.2).keyframes] == sent


def test_plans_that_share_keyframes_score_as_they_would_alone():
    class Laggard:
        """Moves 1 pixel a frame, after an object that moves 2."""

        def __init__(self, keyframe, _):
            self.boxes = np.array([[2.0 * keyframe, 0, 2 * keyframe + 50, 50]])

        def follow(self, _):
            self.boxes = self.boxes + np.array([1, 0, 1, 0])

    truth = {i + 1: np.array([[2.0 * i, 0, 2 * i + 50, 50, 1, 1]]) for i in range(40)}
    labels = Labels(truth)
    plans = [Plan.of(40, 10, rate, trip_s) for rate in (1, 5) for trip_s in (0.2, 1.45)]

    def accuracies(plans):
        return [each.accuracy for each in judge_follower("", Laggard, range(40), plans, labels)]

    assert accuracies(plans) == [accuracies([plan])[0] for plan in plans]
    ages = [2, 3] * 19
    assert accuracies(plans)[2] == pytest.approx(sum((50 - n) / (50 + n) for n in ages) / 40)
