import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.pacing import HOLD_S, Coordination, Pace
from edge.fastforward.learned import make_controller
from edge.fastforward.mffnet import Controller, main_score, main_view, matched
from tests.support.scenes import buffer

SLOW, NORMAL, FAST = Pace


def views_of(features):
    return {str(n): np.array(each, float).reshape(-1, 1) for n, each in enumerate(features)}


WORKED = views_of([(0, 10), (0, 20, 40), (40,)])


def decide(controller, now_s, *buffers):
    for each in buffers:
        controller.receive(each, now_s)
    return controller.decide(now_s)


def test_the_worked_scores():
    scores = [main_score(main, WORKED, 0.7) for main in ("0", "1", "2", "01", "02", "12")]
    assert scores == pytest.approx([1 / 2, 2 / 3, 1, 1 / 5, 2 / 3, 1 / 4])
    assert main_view(WORKED, 0.7) == "2"
    assert [matched(WORKED[n], [WORKED["2"]], 0.7) for n in "01"] == pytest.approx([0, 1 / 3])


def test_the_worked_paces():
    assert Controller(0.7, tau=0.3).choose(WORKED, []) == {"0": NORMAL, "1": FAST, "2": SLOW}
    assert Controller(0.7, tau=0.4).choose(WORKED, []) == {"0": NORMAL, "1": NORMAL, "2": SLOW}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 80), max_size=4), min_size=2, max_size=5))
def test_no_set_of_views_beats_the_main_view(features):
    views = views_of(features)
    subsets = [
        [name for name in views if mask >> int(name) & 1] for mask in range(1, 2 ** len(views) - 1)
    ]
    best = max(subsets, key=lambda subset: main_score(subset, views, 0.7))
    assert best == [main_view(views, 0.7)]


@pytest.fixture(params=[Coordination.MFFNET, Coordination.MFFNET_DQN])
def controller(request):
    return make_controller(request.param)


def test_a_quiet_group_is_at_the_normal_pace(controller):
    decision = decide(controller, 1, buffer("a", None), buffer("b", 5, None), buffer("c"))
    assert set(decision.paces.values()) == {NORMAL}


def test_one_of_32_views_of_an_event_follows_it(controller):
    decision = decide(controller, 1, *(buffer(f"{n}", n / 10, n / 9) for n in range(32)))
    assert list(decision.paces.values()).count(FAST) == 31


def test_two_events_get_a_main_view_each():
    decision = decide(Controller(), 1, *map(buffer, "abcd", (0, 90, 1, 91)))
    assert decision.paces == {"a": SLOW, "b": SLOW, "c": FAST, "d": FAST}


def test_the_main_view_holds_until_it_loses_sight_or_falls_silent():
    controller = Controller()
    assert decide(controller, 1, buffer("a", 0), buffer("b", None)).main_views == ("a",)
    assert decide(controller, 2, buffer("a", 0, 0), buffer("b", 1, change=0.02)).main_views == (
        "a",
    )
    assert decide(controller, 3, buffer("a", None), buffer("b", 1)).main_views == ("b",)
    assert decide(controller, 4, buffer("a", 1)).main_views == ("b",)
    assert decide(controller, 3.1 + HOLD_S, buffer("a", 1)).paces == {"a": NORMAL}


def test_pruning_drops_only_what_is_shown_at_that_moment():
    main, same, other = buffer("a", 0, pace=SLOW), buffer("b", 1, 1, 1), buffer("c", 90, None)
    kept = decide(Controller(), 1, main, same, same, other).kept
    assert kept == {"a": main.looks, "b": same.looks[2:], "c": other.looks[:1]}
