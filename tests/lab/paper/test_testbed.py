import math

import numpy as np
import pytest

from appliance.policies.rules import Chance, Interval, Parallel
from lab.paper.agent import paper_state
from lab.paper.experiments import HEAVIEST, HEAVY, LIGHT, changing_schedule
from lab.paper.recall import RecallingCamera
from lab.paper.testbed import earnings, feed, paper_camera


class Noting:
    def __init__(self, policy):
        self.policy, self.states = policy, []

    def wants_keyframe(self, state):
        self.states.append(paper_state(state))
        return self.policy.wants_keyframe(state)


def test_each_frame_earns_equation_13(clip):
    camera = paper_camera(Interval(math.inf))
    first, second, *_ = earnings(clip, [camera], [[HEAVIEST] * len(clip)])
    assert first == pytest.approx((0, 1, True, 1, 1.45, 0, 1 - 0.5 * 1.45))
    assert second.accuracy > 0.9
    assert second.reward == pytest.approx(second.accuracy - 0.5 * 0.47 - 0.95)


def test_light_load_waits_only_at_the_edge(clip):
    cameras = [paper_camera(Interval(1)) for _ in range(3)]
    frames = list(earnings(clip, cameras, [[LIGHT] * len(clip)] * 3))
    assert len(frames) == 3 * len(clip)
    assert all(frame.waiting_s == pytest.approx(1.38 * frame.camera) for frame in frames)


def test_paral_tracks_what_arrives_during_a_detection(clip):
    camera = paper_camera(Parallel(), blocking=False)
    frames = sorted(earnings(clip, [camera], [[HEAVY] * len(clip)]))
    assert [frame.keyframe for frame in frames] == [True, False, False] * (len(clip) // 3)
    assert [frame.handling_s for frame in frames[:3]] == pytest.approx([1.45, 0.47, 0.47])
    assert [frame.accuracy for frame in frames[:3]] == pytest.approx([1, 0, 1], abs=0.05)
    assert sum(frame.waiting_s for frame in frames) == pytest.approx(0, abs=1e-6)


def test_settings_change_after_each_third(clip):
    schedule = changing_schedule(len(clip))
    times_s = [frame.time_s for frame in feed(clip, paper_camera(Parallel()), schedule).frames]
    assert np.diff(times_s) == pytest.approx([4.5] * 11 + [0.7] * 24)
    assert [setting.beta for setting in schedule] == [0.5] * 24 + [1] * 12


def test_the_stand_in_sees_and_earns_what_the_real_core_does(clip, sights):
    schedules = [changing_schedule(len(clip))] * 3
    real, recalled = ([Noting(Chance(p)) for p in (0.1, 0.3, 0.6)] for _ in range(2))
    wanted = list(earnings(clip, [paper_camera(policy) for policy in real], schedules))
    stand_ins = [RecallingCamera(sights, policy) for policy in recalled]
    got = list(earnings(clip, stand_ins, schedules, sights.accuracy))

    np.testing.assert_allclose(got, wanted, atol=0.02)
    states = np.array([policy.states for policy in real])
    np.testing.assert_allclose([policy.states for policy in recalled], states, atol=0.02)
    assert (states.max((0, 1))[[0, 2, 3, 4, 5]] > 0.1).all()
