"""A camera that cannot see says so, in every minute that it reports."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.counting.quality import Judge, Trouble
from common.boxes import Detections
from common.layout import Layout
from common.messages.counting import Minute, Receipt
from tests.support.stage import scene, walker

FRAMES, FOUND = WALK = scene(lambda t: {0: walker(-40, 60)(t)}, 60, fps=10)


def mark(start, trouble):
    """Of the time in which `trouble` plays, after a healthy start."""
    yard = start(Layout())
    yard.play((FRAMES[:10], FOUND))
    yard.order(Layout(), version=2)  # begins a new minute
    trouble(yard)
    yard.stop()
    minute = yard.facts(Minute)[-1]
    return minute.quality, minute.cause


def healthy(yard):
    yard.play((FRAMES[10:], FOUND))


def dark(yard):
    yard.play(WALK, lambda grey, _: grey // 6)


def covered(yard):
    yard.play(WALK, lambda grey, _: np.zeros_like(grey))


def dead_source(yard):
    yard.source.problem = "no pictures are arriving"
    yard.idle(5)


def dead_edge(yard):
    yard.detects = False
    for _ in range(4):
        yard.play(WALK)


def short_outage(yard):
    yard.detects = False
    yard.play(WALK)
    yard.detects = True
    yard.play(WALK)


def overloaded_edge(yard):
    yard.delay_s = 1.5
    yard.play(WALK)


def slow_camera(yard):
    for frame in FRAMES[10::7]:
        yard.play(([frame], FOUND))
        yard.idle(0.6)


def few_keyframes(yard):
    yard.rig.camera.controls = yard.rig.camera.controls.changed(policy="track")
    yard.play((FRAMES[50:], FOUND))
    yard.play(WALK)


def blind_detector(yard):
    yard.play((FRAMES, dict.fromkeys(FOUND, Detections())))


@pytest.mark.parametrize(
    ("trouble", "quality", "cause"),
    [
        (healthy, "good", None),
        (dark, "degraded", Trouble.DARK),
        (covered, "missing", Trouble.BLANK),
        (dead_source, "missing", Trouble.NO_PICTURE),
        (dead_edge, "missing", Trouble.NO_ANSWERS),
        (short_outage, "degraded", Trouble.LOST_ANSWERS),
        (overloaded_edge, "degraded", Trouble.LATE_ANSWERS),
        (slow_camera, "degraded", Trouble.FEW_FRAMES),
        (few_keyframes, "degraded", Trouble.FEW_KEYFRAMES),
        (blind_detector, "degraded", Trouble.UNEXPLAINED),
    ],
)
def test_each_trouble_marks_its_minute(start, trouble, quality, cause):
    assert mark(start, trouble) == (quality, cause and cause.words)


def test_minutes_end_with_the_edges(start):
    yard = start(Layout())
    yard.tell(Receipt(camera="yard", session="any", second=45))
    yard.idle(80)
    assert [fact.until_s - 6000 for fact in yard.facts(Minute)] == pytest.approx([15, 75])


@given(st.lists(st.tuples(st.floats(0.01, 200), st.booleans()), min_size=1, max_size=30))
def test_minutes_tile_the_time_whatever_the_stalls_and_none_is_good_without_frames(ticks):
    judge, now_s, minutes = Judge(0), 0, []
    for elapsed_s, cut in ticks:
        now_s += elapsed_s
        judge.tick(now_s)
        minutes += judge.minutes(0, cut=cut)
    minutes += judge.minutes(0, cut=True)
    assert [minute.at_s for minute in minutes] + [now_s] == [0] + [m.until_s for m in minutes]
    assert all(minute.until_s - minute.at_s <= 62 for minute in minutes)
    assert all(minute.quality != "good" for minute in minutes if minute.until_s - minute.at_s > 1)
