from hypothesis import given
from hypothesis import strategies as st

from edge.store.moments import Stored
from edge.summaries.editing import edit

START_S = 1_800_000_000


def stored(*looks):
    """From (seconds, camera, change), oldest first."""
    return [Stored(n, c, START_S + s, change, 1) for n, (s, c, change) in enumerate(sorted(looks))]


@given(
    st.lists(st.tuples(st.floats(0, 86400), st.sampled_from("abc"), st.floats(0, 1)), max_size=200),
    st.integers(1, 20),
)
def test_an_edit_fits_its_room_and_plays_each_camera_forwards(looks, room):
    moments = stored(*looks)
    shown = edit(moments, room)
    assert bool(moments) <= len(shown) <= room
    assert len(set(shown)) == len(shown)
    assert set(shown) <= set(moments)
    for camera in "abc":
        times = [moment.time_s for moment in shown if moment.camera == camera]
        assert times == sorted(times)


def test_all_is_shown_where_it_fits():
    moments = stored(*((second, "a", 0.1) for second in range(50)))
    assert edit(moments, 50) == moments


def test_a_brief_faint_event_survives_hours_of_bustle():
    bustle = ((second, "road", 0.5) for second in range(4 * 3600))
    shown = edit(stored(*bustle, (5000, "door", 0.001), (30_000, "road", 0.001)), 120)
    assert sum(moment.change == 0.001 for moment in shown) == 2
    assert len(shown) > 108
