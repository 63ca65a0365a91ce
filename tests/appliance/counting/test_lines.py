import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.counting.lines import Gate, Segment
from common.layout import Line

SIZE, HEIGHT = (1000, 500), 100
ACROSS = Line(name="across", start=(0.2, 0.5), end=(0.8, 0.5))


def passages(points, line=ACROSS):
    """Of a foot that is at one of `points` each second, and then vanishes."""
    segment = Segment.of(line, SIZE)
    gate = Gate(segment, segment.place(points[0]), 0)
    moves = [gate.move(point, HEIGHT, time_s) for time_s, point in enumerate(points)]
    return list(filter(None, [*moves, gate.leave()]))


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([(500, 200), (500, 400)], [("forward", 0.25)]),
        ([(500, 300), (500, 200)], [("backward", 0.5)]),
        ([(500, 200), (500, 300), (500, 200)], [("forward", 0.5), ("backward", 1.5)]),
        ([(500, 249), (500, 251)], [("forward", 0.5)]),
        ([(500, 200), (500, 252), (500, 200)], []),
        ([(100, 200), (100, 300)], []),
        ([(100, 200), (100, 300), (500, 300), (500, 200)], [("backward", 2.5)]),
    ],
    ids=["down", "up", "and back", "vanishes", "touches", "past the end", "around the end"],
)
def test_a_passage_has_a_direction_and_a_time(points, expected):
    assert passages(points) == expected


@given(st.lists(st.floats(-0.39 * HEIGHT, 0.39 * HEIGHT), min_size=1, max_size=200))
def test_jitter_on_the_line_makes_one_crossing_at_most(offsets):
    jitter = [(500, 250 + offset) for offset in offsets]
    assert len(passages(jitter)) <= 1
    assert [way for way, _ in passages([(500, 0), *jitter, (500, 500)])] == ["forward"]


@given(st.lists(st.floats(0, 500), max_size=100), st.sampled_from([0, 500]))
def test_any_wandering_nets_out_to_where_it_ends(heights, end):
    ways = [way for way, _ in passages([(500, y) for y in (0, *heights, end)])]
    assert ways == ["forward", "backward"] * (len(ways) // 2) + ["forward"] * (end > 0)


@given(st.integers(0, 1000), st.integers(0, 1000))
def test_a_foot_on_the_border_crosses_a_line_that_ends_there(top, bottom):
    line = Line(name="down", start=(top / 1000, 0), end=(bottom / 1000, 1))
    assert [way for way, _ in passages([(-10, 500), (1010, 500)], line)] == ["backward"]
