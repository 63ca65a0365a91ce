import numpy as np
import pytest

from common.boxes import Detections
from common.errors import TandemError
from common.pacing import Pace
from lab.fastforward import baselines
from lab.fastforward.coverage import Coverage, measure, runs
from lab.fastforward.intervals import read_intervals
from lab.fastforward.moving import drop_parked
from lab.fastforward.rewards import default_reward, paper_reward
from lab.fastforward.scenes import construct_sparse
from tests.support.scenes import FPS, view

NONE, ALL = np.zeros(100, bool), np.ones(100, bool)


@pytest.mark.parametrize(
    ("labels", "action", "reward"), [(NONE, 24, 0.768), (ALL, 0, 0.9999), (ALL, 24, 0.0399)]
)
def test_the_papers_reward(labels, action, reward):
    earned = paper_reward(labels, 30, 31 + action, 25, Pace.NORMAL)
    assert earned == pytest.approx(reward, abs=2e-4)


def test_the_papers_pace_factors():
    def factors(pace):
        return [
            paper_reward(ALL, 30, 31 + a, 25, pace) / paper_reward(ALL, 30, 31 + a, 25, Pace.NORMAL)
            for a in (0, 1, 2, 4)
        ]

    assert factors(Pace.SLOW) == pytest.approx([0.75, 0.6345, 0.5596, 0.5090], abs=1e-4)
    assert factors(Pace.FAST) == pytest.approx([1.25, 1.3655, 1.4404, 1.4910], abs=1e-4)


def test_the_default_reward_favours_one_window_in_an_event_and_rest_outside():
    def best(labels):
        return max(range(1, 40), key=lambda to: default_reward(labels, 0, to, FPS, Pace.NORMAL))

    assert (best(ALL), best(NONE)) == (9, 39)


def test_coverage_counts_a_view_only_where_it_matters():
    first, second = NONE.copy(), NONE.copy()
    first[10:30] = second[60:70] = True
    # Frame 12 stands for indices 7 to 15, and frame 65 for 60 to 68, but in the wrong view.
    assert measure([first, second], [[12, 65], []]) == Coverage(30, 6, 15, 2, 1)
    assert measure([ALL], [[1, 100]]).view_aware == 10


def test_staggering_fills_the_gaps_of_uniform():
    def any_view(phases):
        return measure([ALL] * 3, [baselines.uniform(100, 4, phase) for phase in phases]).any_view

    assert (any_view([0.2] * 3), any_view([1 / 6, 3 / 6, 5 / 6])) == (36, 100)


@pytest.mark.parametrize("name", ["online_kmeans", "spectral_clustering", "smrs"])
def test_a_clustering_baseline_finds_each_kind_of_frame(name):
    if name != "smrs":
        pytest.importorskip("sklearn")
    rng = np.random.default_rng(0)
    kinds = np.arange(90) % 3
    picked = getattr(baselines, name)(20 * np.eye(3)[kinds] + rng.normal(0, 0.5, (90, 3)), 6)
    assert len(picked) <= 6
    assert set(kinds[picked - 1]) == {0, 1, 2}


def test_a_constructed_scene_is_sparse():
    scene = construct_sparse({"a": view(20, [(4, 18)])}, 40, np.random.default_rng(0))
    events = runs(scene["a"].important)
    assert len(events) == 40
    assert all(5 * FPS <= stop - start <= 10 * FPS for start, stop in events)
    assert scene["a"].important.mean() == pytest.approx(0.15, abs=0.02)
    assert construct_sparse({"a": view(20, [(0, 20)])}, 1, np.random.default_rng(0)) is None


def test_parked_objects_are_not_important():
    def sample(step):
        boxes = np.array([[0, 0, 40, 40], [30 * step, 50, 30 * step + 40, 90]], np.float32)
        return Detections(boxes, np.ones(2), np.array([3, 3]))

    moving = drop_parked([sample(step) for step in range(12)], span=6)
    assert [boxes[:, 1].tolist() for boxes in moving] == [[50]] * 12


@pytest.mark.parametrize(("width", "moving"), [(24, False), (240, True)])
def test_a_far_car_that_flickers_is_parked_and_near_ones_that_take_turns_are_not(width, moving):
    car = Detections(np.array([[0, 0, width, 10]], np.float32), np.ones(1), np.array([3]))
    samples = [Detections() if step % 3 == 2 else car for step in range(24)]
    assert any(map(len, drop_parked(samples, span=12))) == moving


def intervals(tmp_path, text):
    (path := tmp_path / "events.csv").write_bytes(text.encode())
    return [
        runs(mask) for mask in read_intervals(path, ["gate", "yard"], [np.arange(900) / 10] * 2)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "view,first_frame,last_frame\ngate,11,21\n,601,611\n",
        "\ufeffEvents\r\n\r\nCamera;Start s;End s\r\nGATE.mp4; 1 ;2.0\r\n;;\r\n;1:00;0:01:01\r\n",
        "file;start_s;end_s\ngate;0,95;2,05\n;6.0e+01;6.1E+01\n",
    ],
)
def test_intervals(tmp_path, text):
    assert intervals(tmp_path, text) == [[(10, 21), (600, 611)], [(600, 611)]]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1,2", "needs a header"),
        ("start_s,end_s\n5,2", "line 2: it ends before"),
        ("start_s,end_s\n1,5,2,5", "more cells"),
        ("start_s;end_s\n1,500;2000", "expected a number"),
        ("start_s,end_s\n500,600", "after the video has ended"),
        ("first_frame,last_frame\n0,2", "from 1"),
        ("view,start_s,end_s\ndoor,1,2", "none of the videos"),
    ],
)
def test_bad_intervals(tmp_path, text, complaint):
    with pytest.raises(TandemError, match=complaint):
        intervals(tmp_path, text)
