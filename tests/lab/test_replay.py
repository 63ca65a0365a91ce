"""The virtual clock against equations 5 to 12 of LTED-Ada, and against its figures."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.policies.rules import Interval
from common.boxes import Detections
from common.controls import Controls
from common.frames import Frame
from edge.queue import FairQueue
from lab.paper.testbed import DELAYS, FifoQueue
from lab.replay import Answered, Delays, Detected, Feed, Handled, replay
from lab.run import patient_camera
from lab.tally import Tally

PICTURE = np.zeros((16, 16), np.uint8)


class Scripted:
    def __init__(self, choices):
        self._choices = iter(choices)

    def wants_keyframe(self, state):
        return next(self._choices)


def feed(policy, frames, interval_s, *, blocking=True, detection_s=0):
    return Feed(
        patient_camera(Controls(policy="track"), policy, blocking=blocking),
        [Frame(index + 1, index * interval_s, PICTURE, PICTURE.copy) for index in range(frames)],
        lambda frame: Detected(Detections(), detection_s=detection_s),
    )


def tallies(feeds, delays, queue=None):
    result = [Tally() for _ in feeds]
    for event in replay(feeds, delays, queue):
        result[event.feed].add(event)
    return result


def of_kind(kind, events):
    return [event for event in events if isinstance(event, kind)]


@pytest.mark.parametrize(("every", "handling_s"), [(1, 435), (math.inf, 141.98), (15, 160.6)])
def test_handling_delay_of_300_frames(every, handling_s):
    [tally] = tallies([feed(Interval(every), 300, 1.45)], DELAYS)
    assert tally.handling_s == pytest.approx(handling_s)
    assert tally.waiting_s == pytest.approx(0, abs=1e-6)


def test_the_first_keyframe_leaves_a_backlog_that_drains():
    [tally] = tallies([feed(Interval(math.inf), 300, 0.5)], DELAYS)
    assert tally.waiting_s == pytest.approx(15.52)


def test_the_local_queue_counts_the_frames_behind_the_present_one():
    events = of_kind(Handled, replay([feed(Interval(1), 5, 0.5)], DELAYS))
    assert [event.step.state.local_queue for event in events[:3]] == [0, 1, 3]


def equations(choices, intervals_s, delays):
    """Each frame's completion time T and waiting delay W, straight from the recurrences."""
    done_s, detected_s = [[0.0] for _ in choices], 0.0
    waiting_s = [[] for _ in choices]

    def start_s(camera):
        return max(done_s[camera][-1], len(waiting_s[camera]) * intervals_s[camera])

    while busy := [k for k, made in enumerate(choices) if len(waiting_s[k]) < len(made)]:
        camera = min(busy, key=start_s)
        began_s, index = start_s(camera), len(waiting_s[camera])
        waited_s = began_s - index * intervals_s[camera]  # 7
        if choices[camera][index]:
            arrival_s = began_s + delays.uplink_s  # 12
            waited_s += max(0, detected_s - arrival_s)  # 6 and 8
            detected_s = max(arrival_s, detected_s) + delays.detection_s  # 11
            done_s[camera].append(detected_s + delays.downlink_s)  # 9
        else:
            done_s[camera].append(began_s + delays.tracking_s)  # 10
        waiting_s[camera].append(waited_s)
    return [times_s[1:] for times_s in done_s], waiting_s


@settings(max_examples=30)
@given(cameras=st.integers(1, 4), seed=st.integers(0, 1000))
def test_any_choices_and_delays_follow_the_equations(cameras, seed):
    rng = np.random.default_rng(seed)
    delays = Delays(*rng.uniform(0.01, 1.5, 4))
    intervals_s = rng.uniform(0.1, 3, cameras)
    choices = [[True, *(rng.random(11) < 0.5)] for _ in range(cameras)]
    feeds = [feed(Scripted(c[1:]), len(c), s) for c, s in zip(choices, intervals_s, strict=True)]

    done_s, waiting_s = np.zeros((2, cameras, 12))
    for event in replay(feeds, delays, FifoQueue()):
        number = event.frame if isinstance(event, Answered) else event.frame.number
        waiting_s[event.feed, number - 1] += event.waiting_s
        if isinstance(event, Handled):
            done_s[event.feed, number - 1] = event.done_s
    np.testing.assert_allclose(
        [done_s, waiting_s], equations(choices, intervals_s, delays), atol=1e-5
    )


@pytest.mark.parametrize(("round_trip_s", "first_shown"), [(0, 1), (0.2, 6), (0.21, 7)])
def test_an_answer_shows_from_the_first_frame_that_it_is_in_time_for(round_trip_s, first_shown):
    feeds = [feed(Interval(math.inf), 9, 0.04, blocking=False)]
    events = of_kind(Handled, replay(feeds, Delays.fixed(round_trip_s)))
    assert min(e.frame.number for e in events if e.tracks is not None) == first_shown


def test_detection_takes_its_real_time_unless_one_is_set():
    [tally] = tallies([feed(Interval(1), 4, 1, detection_s=0.3)], Delays())
    assert tally.handling_s == pytest.approx(1.2)


def test_workers_detect_side_by_side():
    feeds = [feed(Interval(1), 1, 1) for _ in range(3)]
    result = tallies(feeds, Delays(detection_s=1, workers=2))
    assert [tally.waiting_s for tally in result] == [0, 0, 1]


def test_a_dropped_keyframe_frees_its_blocking_camera():
    feeds = [feed(Interval(1), 3, 1) for _ in range(3)]
    result = tallies(feeds, DELAYS, FairQueue(capacity=1))
    assert [tally.frames for tally in result] == [3, 3, 3]
    assert sum(tally.dropped_keyframes for tally in result) > 0
