from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.boxes import Detections, iou
from tests.support.stage import handled, people, scene, walker


def overlap(event, box):
    return iou(event.tracks.boxes, np.array([box], np.float32)).max(initial=0)


def identities(events):
    return {int(i) for event in events.values() if event.tracks for i in event.tracks.ids}


@settings(max_examples=8)
@given(speed=st.floats(-50, 50), delay_s=st.sampled_from([0, 0.2, 1.45]))
def test_a_late_answer_is_carried_to_the_present(speed, delay_s):
    path = walker(140, speed)
    events = handled(*scene(lambda t: {0: path(t)}, 45), policy="track", delay_s=delay_s)
    first = 1 + round(delay_s * 20)
    assert all(events[number].tracks is None for number in range(1, first))
    assert min(overlap(events[n], path((n - 1) / 20)) for n in range(first, 46)) > 0.75


def test_overlapping_keyframes_correct_one_track_once():
    path = walker(20, 60)
    events = handled(*scene(lambda t: {0: path(t)}, 60), policy="detect", delay_s=0.5)
    assert identities(events) == {1}
    assert overlap(events[60], path(59 / 20)) > 0.85


def test_identities_survive_passing_each_other():
    far, near = walker(40, 50, top=70), walker(240, -50, top=90)
    events = handled(*scene(lambda t: {0: far(t), 1: near(t)}, 80), policy="interval:20")
    assert identities(events) == {1, 2}
    assert events[80].tracks.ids[events[80].tracks.boxes[:, 0].argmax()] == 1


def test_a_box_grows_with_its_object():
    frames, _ = scene(lambda t: {0: (130, 80, 190, 160)}, 1)
    zoomed = []
    for index in range(30):
        matrix = cv2.getRotationMatrix2D((160, 120), 0, 1.015**index)
        grey = cv2.warpAffine(frames[0].grey, matrix, (320, 240))
        zoomed.append(replace(frames[0], number=index + 1, time_s=index / 20, grey=grey))
    events = handled(zoomed, {1: people((130, 80, 190, 160))}, policy="track")
    left, _, right, _ = events[30].tracks.boxes[0]
    assert right - left == pytest.approx(60 * 1.015**29, rel=0.1)


def test_what_leaves_the_picture_is_let_go_without_an_answer():
    events = handled(*scene(lambda t: {0: walker(240, 60)(t)}, 50), policy="track")
    assert len(events[10].tracks) == 1
    assert len(events[50].tracks) == 0


def test_a_weak_detection_sustains_a_track_but_starts_none():
    path, ghost = walker(40, 30), (250, 20, 290, 100)
    frames, detections = scene(lambda t: {0: path(t)}, 60)
    for number in range(2, 61):
        detections[number] = people(path((number - 1) / 20), ghost, score=0.6)
    events = handled(frames, detections, policy="interval:10")
    assert events[60].tracks.ids.tolist() == [1]


def test_a_moving_track_hides_when_missed_and_returns_as_itself():
    frames, detections = scene(lambda t: {0: walker(40, 30)(t)}, 60)
    detections[21] = Detections()
    events = handled(frames, detections, policy="interval:20")
    assert [events[n].tracks.ids.tolist() for n in (20, 30, 50)] == [[1], [], [1]]


def test_a_parked_object_outlasts_a_few_misses_but_not_many():
    frames, detections = scene(lambda t: {0: walker(100)(t)}, 130)
    for number in (51, 61, *range(81, 131)):
        detections[number] = Detections()
    events = handled(frames, detections, policy="interval:10")
    assert all(events[n].tracks.ids.tolist() == [1] for n in range(5, 100))
    assert len(events[130].tracks) == 0


def test_movement_counts_only_outside_the_boxes():
    known, newcomer = walker(20, 20), walker(400, -80, top=120)
    events = handled(*scene(lambda t: {0: known(t), 1: newcomer(t)}, 40), policy="track")
    assert events[18].step.state.new_movement == 0
    assert events[35].step.state.new_movement > 0.005


def test_a_swing_of_the_exposure_is_not_movement():
    frames, detections = scene(lambda t: {}, 20)
    dimmed = [replace(f, grey=(f.grey * (1 - f.number / 30)).astype(np.uint8)) for f in frames]
    events = handled(dimmed, detections, policy="track")
    assert max(event.step.state.movement for event in events.values()) == 0


@pytest.mark.parametrize("size", [(1, 1), (3, 2000), (1921, 1081)])
def test_any_picture_size_and_degenerate_boxes_are_tracked(size):
    frames, _ = scene(lambda t: {}, 6, size=size)
    found = people((0, 0, *size), (0, 0, 0, 0), (-50, -50, -10, -10))
    events = handled(frames, dict.fromkeys(range(1, 7), found), policy="interval:2", delay_s=0.1)
    assert np.isfinite(events[6].tracks.boxes).all()
    assert overlap(events[6], (0, 0, *size)) > 0.9


@pytest.mark.parametrize(("best_score", "believed"), [(0.99, 2), (0.85, 3)])
def test_beside_a_surer_person_a_doubtful_one_must_walk(best_score, believed):
    post, path = (250, 20, 290, 100), walker(40, 40, top=120)
    frames, detections = scene(lambda t: {0: path(t), 1: post, 2: (150, 10, 190, 90)}, 30)
    scores = np.array([0.85, 0.85, best_score])
    doubtful = {n: replace(found, scores=scores) for n, found in detections.items()}
    events = handled(frames, doubtful, policy="interval:10", delay_s=0.2)
    assert len(events[30].tracks) == believed
    assert overlap(events[30], path(29 / 20)) > 0.75


def test_a_box_opens_up_as_its_object_comes_in_over_the_border():
    path = walker(-24, 40)
    frames, _ = scene(lambda t: {0: path(t)}, 30)
    _, top, right, bottom = path(0)
    events = handled(frames, {1: people((0, top, right, bottom))}, policy="track", delay_s=0.2)
    assert overlap(events[30], path(29 / 20)) > 0.65
