from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.core import Answer, Camera
from appliance.uplink import BLIND_AFTER_S, MAX_IN_FLIGHT
from common.boxes import Detections
from common.controls import Controls
from tests.support.stage import handled, keyframes, people, scene, walker

BOX = (100, 80, 140, 160)
(STILL,), _ = scene(lambda t: {0: BOX}, 1)


def step(camera, number, fps=10):
    return camera.step(replace(STILL, number=number, time_s=number / fps), number / fps)


def test_no_answer_and_nothing_there_differ():
    camera = Camera(Controls(policy="track"))
    assert step(camera, 1).tracks is None
    camera.receive(Answer(1, Detections()), 0.15)
    assert len(step(camera, 2).tracks) == 0


def test_without_the_edge_tracking_goes_on_and_then_is_unknown():
    camera = Camera(Controls(policy="interval:10"))
    step(camera, 1)
    camera.receive(Answer(1, people(BOX)), 0.15)
    steps = {number: step(camera, number) for number in range(2, 300)}
    assert len(steps[round(10 * BLIND_AFTER_S)].tracks) == 1
    assert steps[299].tracks is None
    asked = max(number for number, each in steps.items() if each.keyframe)
    camera.receive(Answer(asked, people(BOX)), 29.95)
    assert step(camera, 300).tracks.ids.tolist() == [1]


def test_an_answer_for_the_old_size_is_ignored():
    camera = Camera(Controls(policy="track"))
    step(camera, 1)
    smaller = replace(STILL, number=2, time_s=0.2, grey=STILL.grey[:120, :160])
    assert camera.step(smaller, 0.2).keyframe
    assert camera.receive(Answer(1, people(BOX)), 0.25) is None
    assert camera.tracks(0.25) is None


def test_repeated_and_overtaken_answers_change_nothing():
    camera = Camera(Controls(policy="detect"))
    step(camera, 1), step(camera, 2)
    assert camera.receive(Answer(2, Detections()), 0.25)
    assert camera.receive(Answer(2, people(BOX)), 0.26) is None
    assert camera.receive(Answer(1, people(BOX)), 0.27) is None
    assert len(camera.tracks(0.3)) == 0


def test_delays_are_split_into_handling_and_waiting():
    camera = Camera(Controls(policy="track", alpha=2, beta=3))
    assert camera.step(replace(STILL, time_s=1.0), 1.25).waiting_s == 0.25
    outcome = camera.receive(Answer(1, people(BOX), detection_s=0.1, waiting_s=0.5), 1.9)
    assert outcome.handling_s == pytest.approx(0.15)
    assert outcome.waiting_s == pytest.approx(0.75)
    assert outcome.reward == pytest.approx(-2 * 0.15 - 3 * 0.75)


def test_masks_and_classes_remove_boxes_at_once():
    camera = Camera(Controls(policy="track"))
    step(camera, 1)
    found = replace(
        people(BOX, (220, 80, 260, 160), (10, 10, 50, 50)), classes=np.array([1, 3, 18])
    )
    camera.receive(Answer(1, found), 0.15)
    assert camera.tracks(0.15).classes.tolist() == [1, 3]
    camera.mask([np.array([(0, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)])])
    assert camera.tracks(0.15).classes.tolist() == [3]
    camera.controls = camera.controls.changed(classes=["person"])
    assert len(camera.tracks(0.15)) == 0


def test_a_blocking_camera_shows_exactly_the_sure_detections():
    frames, detections = scene(lambda t: {0: walker(100)(t)}, 12)
    detections[9] = people(BOX, score=0.8)
    detections[10] = people((-3.5, 1, 30, 50), BOX, (110, 90, 130, 150))
    events = handled(frames, detections, policy="detect", blocking=True)
    for number, event in events.items():
        wanted = sorted(detections[number].sure().boxes.tolist())
        assert np.allclose(sorted(event.tracks.boxes.tolist()), wanted, atol=1e-3)
        assert len(event.tracks) == len(wanted)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("track", [1]),
        ("detect", list(range(1, 21))),
        ("interval:7", [1, 8, 15]),
        ("parallel", [1, 5, 9, 13, 17]),
        ("deviation:15", [1, 10, 19]),
        ("random:0", [1]),
    ],
)
def test_rules(policy, expected):
    assert (
        keyframes(handled(*scene(lambda t: {0: walker(20, 40)(t)}, 20), policy=policy)) == expected
    )


@given(
    rate=st.floats(0.2, 8),
    kbit_per_s=st.floats(50, 5000),
    fates=st.lists(st.sampled_from(["answer", "drop", "silence"]), min_size=30, max_size=60),
)
def test_caps_and_the_bound_on_flights_hold_whatever_the_edge_does(rate, kbit_per_s, fates):
    controls = Controls(policy="detect", max_keyframes_per_s=rate, max_uplink_kbit_per_s=kbit_per_s)
    camera, sent_s = Camera(controls), []
    for number, fate in enumerate(fates, 1):
        if step(camera, number).keyframe:
            camera.sent(20_000)
            sent_s.append(number / 10)
            if fate != "silence":
                camera.receive(
                    Answer(number, Detections() if fate == "answer" else None), number / 10
                )
        assert camera.in_flight <= MAX_IN_FLIGHT
    least_s = max(1 / rate, 160 / kbit_per_s)
    assert all(later - earlier >= least_s - 1e-6 for earlier, later in pairwise(sent_s))
