from dataclasses import replace

import numpy as np
import pytest

from appliance.fastforward.agent import PAPER, Agent, load_agent
from appliance.fastforward.pacer import Pacer, Turn
from common.errors import TandemError
from common.pacing import HOLD_S, MAX_LOOKS, WINDOW, Pace
from models.qfile import SHIPPED
from tests.support.scenes import FPS, view

AGENT = load_agent()
CLIP = view(40, [(20, 30)])


def play(pacer, start_s, end_s, clip=CLIP):
    return [
        pacer.look(clip.frame(index + 1))
        for index in range(round(start_s * FPS), round(end_s * FPS))
        if pacer.wants(index / FPS)
    ]


def strides(looks):
    return set(np.diff([look.frame for look in looks]).tolist())


def test_the_shipped_agent_rests_follows_and_rests_again():
    pacer = Pacer("yard", AGENT, FPS)
    before, during, after = play(pacer, 0, 20), play(pacer, 20, 30), play(pacer, 30, 40)
    assert strides(before[2:]) | strides(after[2:]) == {37, 38}
    assert strides(during) == {WINDOW}
    assert all(look.worth_keeping for look in during)
    assert not any(look.worth_keeping for look in before + after)


def test_a_quiet_group_takes_turns_on_the_shared_clock():
    times_s = []
    for place in range(3):
        pacer = Pacer("yard", AGENT, FPS, Turn.in_group(place, 3))
        pacer.clock_offset_s = 100.4
        times_s += [look.time_s for look in play(pacer, 0, 20) if look.time_s > 1]
    assert sorted(times_s) == pytest.approx(np.arange(1.6, 20), abs=0.021)


@pytest.mark.parametrize("fps", [2, 5, 12.5, 25])
def test_no_rest_is_long_enough_to_miss_an_event_of_five_seconds(fps):
    indices = (np.arange(12 * fps) * FPS / fps).astype(int)
    quiet = replace(CLIP, fps=fps, order=CLIP.order[indices])
    for place in range(16):
        pacer = Pacer("yard", AGENT, fps, Turn.in_group(place, 16, fps=fps))
        times_s = [
            pacer.look(quiet.frame(number)).time_s
            for number, time_s in enumerate(quiet.times_s, 1)
            if pacer.wants(time_s)
        ]
        assert np.diff([*times_s, 12]).max() < 5


def test_a_group_of_slow_recordings_rests_longer():
    assert [Turn.in_group(0, 2, fps=fps).rest_s for fps in (60, 25, 20, 5)] == [2, 2, 2.5, 4]


def test_a_fast_camera_rests_through_an_event_and_takes_over_at_once():
    pacer = Pacer("yard", AGENT, FPS, Turn(3, 0))
    play(pacer, 0, 22)
    pacer.set_pace(Pace.FAST, 22)
    assert [look.time_s for look in play(pacer, 22, 25)] == [24]
    pacer.close_period(25)
    assert pacer.close_period(25.1).sightings[0].time_s == 24
    pacer.set_pace(Pace.SLOW, 25)
    assert pacer.wants(25)


def test_a_pace_that_is_not_renewed_lapses():
    pacer = Pacer("yard", AGENT, FPS)
    pacer.set_pace(Pace.FAST, 0)
    pacer.close_period(HOLD_S - 0.1)
    assert pacer.pace == Pace.FAST
    pacer.close_period(HOLD_S + 0.1)
    assert pacer.pace == Pace.NORMAL


def test_the_papers_strides_are_frames_and_a_jump_stands():
    longest = Agent(PAPER, lambda _: np.arange(75.0), lambda _: np.ones(4, np.float32))
    pacer = Pacer("yard", longest, FPS)
    assert [look.frame for look in play(pacer, 0, 2)] == [1, 26]
    pacer.set_pace(Pace.FAST, 2)
    assert [look.frame for look in play(pacer, 2, 5)] == [51, 86, 121]


def test_a_period_that_is_never_closed_keeps_its_newest_looks():
    pacer = Pacer("yard", Agent(PAPER, lambda _: np.zeros(75)), FPS)
    looks = play(pacer, 0, (MAX_LOOKS + 4) / FPS)
    assert pacer.close_period(11).looks == tuple(looks[4:])
    assert pacer.dropped == 4


def test_another_network_is_refused():
    with pytest.raises(TandemError, match="not a fast-forwarding agent"):
        load_agent(SHIPPED / "mffnet.onnx")
