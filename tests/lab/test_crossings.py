import pytest

from appliance.core import Camera
from common.controls import Controls
from common.errors import TandemError
from common.layout import Layout, Line
from lab.crossings import Crossings, read_lines
from lab.detecting import from_file
from lab.run import play
from tests.support.stage import scene, walker

SIZE = (200, 100)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("0,50,200,25", (0, 0.5, 1, 0.25)),
        (" 100.0, 100 ,1e2,0", (0.5, 1, 0.5, 0)),
        ("-100,50,9999,50", (0, 0.5, 1, 0.5)),
        ("300,150,100,50", (1, 1, 0.5, 0.5)),
    ],
)
def test_a_line_is_in_source_pixels_and_ends_at_the_border(text, ends):
    [line] = read_lines([text, text], SIZE).lines
    assert (*line.start, *line.end) == ends


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "four numbers"),
        ("1,2,3,4,5", "four numbers"),
        ("nan,0,5,5", "four numbers"),
        ("0,300,200,300", "outside the picture, which is 200x100"),
        ("150,-50,300,50", "outside the picture"),
        ("5,5,5,5", "too short"),
        ("0,0.5,1,0.5", "in pixels"),
    ],
)
def test_a_bad_line_is_told_why(text, complaint):
    with pytest.raises(TandemError, match=complaint):
        read_lines([text], SIZE)


@pytest.mark.parametrize("policy", ["interval:22", "interval:23", "track"])
def test_an_object_that_crosses_just_before_the_end_still_counts(policy):
    frames, found = scene(lambda t: {0: walker(-60, 200)(t)}, 24)
    camera, detect = Camera(Controls(policy=policy)), from_file(found)
    layout = Layout(lines=[Line(name="up", start=(0.3, 1), end=(0.3, 0))])
    crossings = Crossings(camera, layout, detect)
    events = list(crossings.watch(play(camera, frames, detect, 0.2)))
    assert not any(getattr(event, "tracks", None) for event in events)
    assert [(row["frame"], row["direction"]) for row in crossings.rows()] == [(15, "forward")]
