"""Crossings, visits and events, from pictures to the entries that the camera reports."""

from dataclasses import replace

import numpy as np
import pytest

from common.boxes import Detections
from common.layout import Layout, Line, Region
from common.messages.counting import Crossing, EventEnd, EventStart, Scene, Snapshot, Visit
from common.messages.detection import Keyframe
from common.messages.viewing import Preview
from common.pictures import decode_picture
from tests.support.stage import people, scene, walker

FPS, CAR = 10, 3
UP = Line(name="up", start=(0.5, 1), end=(0.5, 0))  # so forward is to the right
MIDDLE = Region(name="middle", corners=((0.25, 0.5), (0.75, 0.5), (0.75, 1), (0.25, 1)))


def staged(seconds, *actors):
    return scene(lambda t: {n: at(t) for n, at in enumerate(actors)}, seconds * FPS, fps=FPS)


def crossed(yard):
    return [(fact.class_name, fact.direction) for fact in yard.facts(Crossing)]


def test_a_line_counts_bottom_centres_by_class_and_direction(start):
    lower = Line(name="lower", start=(0.5, 1), end=(0.5, 0.4))
    frames, found = staged(
        6,
        walker(-40, 60, top=10, size=(40, 50)),  # passes beyond the line's end
        walker(320, -60, top=65, size=(60, 40)),  # only its lower edge reaches the line
        walker(-40, 60, top=140),
    )
    for number, each in found.items():
        found[number] = replace(each, classes=np.where(each.boxes[:, 1] == 65, CAR, 1))
    yard = start(Layout(lines=[lower]))
    yard.play((frames, found))
    assert crossed(yard) == [("person", "forward"), ("car", "backward")]
    times_s = [fact.at_s - 6000.1 for fact in yard.facts(Crossing)]
    assert times_s == pytest.approx([180 / 60, 190 / 60], abs=0.1)


@pytest.mark.parametrize(
    ("left", "speed", "delay_s"),
    [(-60, 110, 0.2), (-200, 110, 1), (-150, 140, 2.5)],
    ids=["before its keyframe", "while that is away", "and has left by the answer"],
)
def test_an_object_counts_though_it_crossed_before_its_first_answer(start, left, speed, delay_s):
    yard = start(Layout(lines=[UP]), policy="interval:25" if delay_s < 2 else "interval:15")
    yard.delay_s = delay_s
    yard.play(staged(6, walker(left, speed)))
    crossed_s = (140 - left) / speed
    assert not any(preview.boxes for preview in yard.of(Preview) if preview.frame < crossed_s * FPS)
    assert crossed(yard) == [("person", "forward")]
    assert yard.facts(Crossing)[0].at_s - 6000.1 == pytest.approx(crossed_s, abs=0.1)
    assert len(yard.facts(EventStart)) == 1


def test_a_box_that_jitters_on_the_line_crosses_once_at_most(start):
    frames, found = staged(1, walker(140))
    rng, yard = np.random.default_rng(0), start(Layout(lines=[UP]), policy="detect")
    for _ in range(10):
        boxes = {
            n: found[n].boxes[0] + rng.uniform(-12, 12) * np.array([1, 0, 1, 0]) for n in found
        }
        yard.play((frames, {n: people(box) for n, box in boxes.items()}))
    yard.stop()
    centres = [sum(p.boxes[0].edges[::2]) / 2 for p in yard.of(Preview) if p.boxes]
    assert np.count_nonzero(np.diff(np.less(centres, 0.5))) > 10
    assert len(yard.facts(Crossing)) <= 1
    assert len(yard.facts(EventStart)) == 1


def test_a_roof_that_is_detected_as_a_second_object_is_not_counted(start):
    frames, found = staged(5, walker(10, 50))
    for number, each in found.items():
        found[number] = people(each.boxes[0], each.boxes[0] + (3, -5, -3, -55))
    yard = start(Layout(lines=[UP]))
    yard.play((frames, found))
    assert any(len(preview.boxes) == 2 for preview in yard.of(Preview))
    assert crossed(yard) == [("person", "forward")]


def test_a_zone_gives_occupancy_and_dwell_time(start):
    yard = start(Layout(zones=[MIDDLE]))
    yard.play(staged(9, walker(0, 40), walker(100, top=10, size=(40, 50))))
    [visit] = yard.facts(Visit)
    assert (visit.zone, visit.class_name) == ("middle", "person")
    assert (visit.at_s - 6000.1, visit.dwell_s) == pytest.approx((1.5, 4), abs=0.25)
    states = [scene.zones["middle"] for scene in yard.of(Scene)]
    changes = [now for before, now in zip([0, *states], states, strict=False) if now != before]
    assert changes == [None, {}, {"person": 1}, {}]


def test_redrawing_closes_the_visit_and_a_moved_line_invents_no_crossing(start):
    yard, still = start(Layout(lines=[UP], zones=[MIDDLE])), staged(2, walker(100))
    yard.play(still)
    yard.order(Layout(lines=[Line(name="up", start=(0.1, 1), end=(0.1, 0))]), version=2)
    yard.play(still)
    assert yard.facts(Visit)[0].dwell_s == pytest.approx(2, abs=0.25)
    assert (yard.scene.layout_version, yard.scene.zones) == (2, {})
    assert not crossed(yard)


def test_a_mask_raises_no_boxes_events_or_keyframes(start):
    everything_low = Region(name="road", corners=((0, 0.25), (1, 0.25), (1, 1), (0, 1)))
    keyframes = []
    for masks, actors in ([], []), ([everything_low], [walker(-80, 60)]):
        yard = start(Layout(lines=[UP], masks=masks), policy="ada")
        yard.play(staged(7, *actors))
        assert not any(preview.boxes for preview in yard.of(Preview))
        assert not yard.facts((EventStart, Crossing))
        keyframes.append(len(yard.of(Keyframe)))
    assert keyframes[0] == keyframes[1]


@pytest.mark.parametrize("policy", ["interval:10", "ada"])
def test_a_parked_car_under_passing_light_and_missed_detections_is_one_event(start, policy):
    frames, found = staged(10, walker(120, size=(80, 50), top=120))
    missed = {n: Detections() if 30 < n < 70 else each for n, each in found.items()}
    columns = np.arange(320)

    def headlights(grey, time_s):
        beam = 1 + 1.2 * np.exp(-(((columns - 130 * (time_s - 3)) / 50) ** 2))
        return (grey * beam).clip(0, 255).astype(np.uint8)

    yard = start(Layout(lines=[UP], zones=[MIDDLE]), policy=policy)
    yard.play((frames, found))
    for _ in range(3):
        yard.play((frames, missed), headlights)
    yard.play((frames, found))
    assert len(yard.facts(EventStart)) == 1
    assert not yard.facts((EventEnd, Crossing, Visit))
    assert {str(scene.zones["middle"]) for scene in yard.of(Scene)} == {"None", "{'person': 1}"}
    assert len(yard.of(Keyframe)) <= 50


def test_two_cars_that_park_in_one_place_in_turn_are_two_events(start):
    def parks(t):
        return walker(-40)(0) if t < 0 else walker(min(-40 + 100 * t, max(60, 100 * t - 540)))(0)

    yard = start(Layout(lines=[UP]))
    for _ in range(2):
        yard.play(staged(10, parks))
    assert len(yard.facts(EventStart)) == 2
    assert crossed(yard) == [("person", "forward")] * 2


def test_an_event_starts_with_its_first_answer_and_ends_with_its_best_picture(start):
    def approaching(t):
        return walker(20 + 60 * t, top=60, size=(20 + 12 * t, 40 + 24 * t))(0)

    yard, (frames, found) = start(Layout()), staged(11, lambda t: approaching(min(t, 6)))
    yard.play((frames[:3], found))
    [begun] = yard.facts(EventStart)
    yard.play((frames[3:], found))
    [ended] = yard.facts(EventEnd)
    assert (ended.event, ended.score, ended.lost) == (begun.event, 0.95, False)
    assert ended.at_s - begun.at_s == pytest.approx(5, abs=0.5)
    heights = [decode_picture(snapshot.tail).shape[0] for snapshot in yard.of(Snapshot)]
    assert heights[-1] > 1.5 * heights[0]


def test_without_answers_an_object_becomes_unknown_and_never_gone(start):
    yard, still = start(Layout(zones=[MIDDLE])), staged(6, walker(100))
    yard.play(still)
    yard.detects = False
    for _ in range(2):
        yard.play(still)
    assert (yard.scene.objects, yard.scene.zones) == (None, {"middle": None})
    assert {} not in [scene.objects for scene in yard.of(Scene)]
    yard.detects = True
    yard.play(still)
    yard.play(still)
    assert (yard.scene.objects, len(yard.facts(EventStart))) == ({"person": 1}, 1)
    yard.idle(130)
    assert [fact.lost for fact in yard.facts(EventEnd)] == [True]
