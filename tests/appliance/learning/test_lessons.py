"""The diary, exploration and a lesson."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.core import Step
from appliance.learning.diary import Diary
from appliance.learning.exploration import REACH, SHARE, Explorer
from appliance.learning.lesson import take_lesson
from appliance.policies import State
from appliance.policies.learned import DETECT, SHIPPED_POLICY, TRACK, network_inputs, signs_of
from common.boxes import Tracks
from common.messages.learning import LocalWeights
from edge.learning.round import Round
from models.qfile import weights_of
from models.qnetwork import q_values

USUAL = State(alpha=4, beta=4, handling_s=0.2, objects=3, since_keyframe_s=1, travel=0.5)


def outcome(frame, agreement=0.5):
    return SimpleNamespace(frame=frame, span_s=1, agreement=agreement)


def diary_of(agreement):
    diary = Diary()
    for frame in range(1, 501):
        state = replace(USUAL, since_keyframe_s=(frame % 10 or 10) / 10)
        diary.note_step(Step(frame, Tracks(), frame % 10 == 0, 0, state), frame / 10)
        diary.note_outcome(outcome(frame - 2, agreement))
    return diary


@given(st.lists(st.sampled_from(["tracked", "sent", "blind"]), max_size=40), st.integers(0, 12))
def test_the_diary_keeps_the_newest_frames_with_each_answer_on_its_own(kinds, delay):
    diary = Diary(capacity=8)
    for frame, kind in enumerate(kinds):
        tracks = None if kind == "blind" else Tracks()
        diary.note_step(Step(frame, tracks, kind == "sent", 0, USUAL), frame)
        diary.note_outcome(outcome(frame - delay))
    stretches = list(diary.read())
    seen = [frame for frame, kind in enumerate(kinds) if kind != "blind"]
    assert [time_s for stretch in stretches for time_s in stretch.times_s] == seen[-8:]
    for stretch in stretches:
        assert (np.diff(stretch.times_s) == 1).all()
        answered = stretch.sent & (stretch.times_s + delay < len(kinds))
        assert (np.isfinite(stretch.restored) == answered).all()


def test_reading_uses_up_the_news():
    diary = diary_of(0.5)
    assert diary.ready
    diary.read()
    assert not diary.ready


@pytest.mark.parametrize("explores", [True, False])
def test_exploration_only_moves_the_price_within_bounds_and_seldom(explores):
    asked = []
    policy = SimpleNamespace(wants_keyframe=lambda state: not asked.append(state.alpha / 4))
    explorer = Explorer(policy, explores, random.Random(0))
    assert all(explorer.wants_keyframe(USUAL) for _ in range(2000))
    assert 1 / REACH <= min(asked) <= max(asked) <= REACH
    assert np.mean(np.array(asked) != 1) == pytest.approx(SHARE * explores, rel=0.2)


def test_answers_that_disagree_teach_a_camera_to_ask_more():
    start = weights_of(SHIPPED_POLICY.read_bytes())

    def eagerness(agreement):
        weights = take_lesson(start, diary_of(agreement).read(), np.random.default_rng(0))
        offered = LocalWeights.holding(weights, camera="a", round=1, inputs="")
        assert Round(1, start, "", "a").offer(offered) is None
        values = q_values(weights, network_inputs(signs_of(USUAL)))
        return values[DETECT] - values[TRACK]

    assert eagerness(0.1) > eagerness(1.0) + 0.1
    assert take_lesson(start, Diary().read(), np.random.default_rng(0)) is start
