"""A week of pictures that fills the default budget, and a tenth of it. `-s` prints the times."""

import time

import numpy as np
import pytest
from sqlalchemy import insert

from common.pictures import encode_preview
from common.settings import EdgeSettings
from edge.store.database import migrate, open_store
from edge.store.moments import MomentRow, count_moments, read_moments
from edge.store.tallies import DAY_S
from edge.summaries.archive import picture_file
from edge.summaries.editing import edit
from edge.summaries.filming import FPS, Script, film
from tests.support.scenes import with_figure, yard

START_S, WEEK_S, LENGTH_S = 1_800_000_000, 7 * DAY_S, 120


def timed(label, work):
    began_s = time.process_time()
    result = work()
    print(f"  {label}: {time.process_time() - began_s:.3f} s of CPU")
    return result


@pytest.mark.soak
@pytest.mark.parametrize("count", [40_000, 400_000])
def test_a_week_is_counted_and_summarised(tmp_path, count):
    print(f"\n{count} pictures from 3 cameras")
    store = open_store(EdgeSettings(data_folder=tmp_path))
    migrate(store)
    changes, end_s = np.random.default_rng(0).random(count).tolist(), START_S + WEEK_S
    rows = [
        {"camera": "abc"[n % 3], "time_s": START_S + n * WEEK_S / count, "change": change}
        for n, change in enumerate(changes)
    ]
    with store.begin() as connection:
        connection.execute(insert(MomentRow).values(size_bytes=25_000, in_hourly=True), rows)

    def pictures_in(span_s):
        return sum(sum(count_moments(store, name, end_s - span_s, end_s, 120)) for name in "abc")

    assert timed("a day's timeline", lambda: pictures_in(DAY_S)) == count // 7
    assert timed("a week's timeline", lambda: pictures_in(WEEK_S)) == count

    ground = yard(size=(640, 400))
    for step, moment in enumerate(edit(read_moments(store, START_S, end_s), LENGTH_S * FPS)):
        file = picture_file(tmp_path, moment)  # only those that will be shown need a file
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(encode_preview(with_figure(ground, step)))
    store.dispose()
    place = {"data_folder": tmp_path, "database": None, "token": "a" * 32, "time_zone": "UTC"}
    script = Script(cameras=[], from_s=START_S, until_s=end_s, longest_s=LENGTH_S, **place)
    assert 0.9 * LENGTH_S < timed("a week's summary", lambda: film(script)).length_s <= LENGTH_S
