import shutil
from pathlib import Path

import av
import pytest

from common.messages.preferences import Erase
from common.messages.summaries import Group, RequestSummary
from common.pictures import encode_preview
from common.settings import EdgeSettings
from common.settings.summaries import SummarySettings
from edge.store.database import migrate, open_store
from edge.store.groups import save_groups
from edge.store.moments import count_moments, read_moments
from edge.store.preferences import change_preferences
from edge.store.snapshots import ErasureRow, save_erasure
from edge.store.summaries import State, add_summary, find_summaries, update_summary
from edge.store.tallies import DAY_S, HOUR_S
from edge.summaries.archive import Picture, summary_folder
from edge.summaries.archivist import LATE_S, Archivist, hour_start_s
from edge.summaries.filming import Script, film
from tests.support.brokers import wait_until
from tests.support.scenes import with_figure, yard

NOON_S = 1_800_000_000 // DAY_S * DAY_S + 12 * HOUR_S
JPEG = encode_preview(with_figure(yard(), 0))
TOKEN = "a" * 32


class Keeper:
    """An archivist, turned by hand. Times are seconds after noon, as is its monotonic clock."""

    def __init__(self, store, folder, database=None, **summaries):
        self.store, self.folder = store, folder
        settings = EdgeSettings(
            data_folder=folder, database=database, summaries=SummarySettings(**summaries)
        )
        change_preferences(store, {"time_zone": "UTC", "least_free_bytes": 10**8})
        self.archivist = Archivist(settings, store)

    def offer(self, *seconds, camera="a", jpeg=JPEG):
        for second in seconds:
            self.archivist.offer(Picture(camera, NOON_S + second, second, 0.1, jpeg))

    def turn(self, second, step_s=0):
        self.archivist.turn(NOON_S + second + step_s, second)

    def finished(self, second, count):
        def turn():
            self.turn(second)
            rows = find_summaries(self.store)
            return sum(row.state != State.WAITING for row in rows) >= count and rows

        return wait_until(turn, timeout_s=120)

    def pretend_summary(self, first, last):
        """As a finished one is stored, without the time that filming takes."""
        span = {"from_s": NOON_S + first, "until_s": NOON_S + last + 1}
        add_summary(self.store, RequestSummary(token=TOKEN, **span), None, NOON_S, hourly=False)
        times = {"first_s": NOON_S + first, "last_s": NOON_S + last}
        update_summary(self.store, TOKEN, state=State.READY, **times)
        summary_folder(self.folder, TOKEN).mkdir(parents=True)
        (summary_folder(self.folder, TOKEN) / "summary.mp4").write_bytes(b"video")

    def seconds(self):
        """Of the stored pictures, each of which has its file, and no file is without one."""
        rows = list(read_moments(self.store, 0, 2**33))
        assert sorted(int(file.stem) for file in self.folder.glob("moments/*/*")) == sorted(
            row.id for row in rows
        )
        return [row.time_s - NOON_S for row in rows]

    def summaries(self):
        ready = {row.token for row in find_summaries(self.store) if row.state == State.READY}
        assert {file.parent.name for file in self.folder.glob("summaries/*/summary.mp4")} == ready
        return len(ready)


@pytest.fixture
def keeper(store, database, tmp_path):
    keeper = Keeper(store, tmp_path, database)
    yield keeper
    keeper.archivist.close()


@pytest.fixture
def quick(tmp_path):
    """On SQLite alone, for the tests that wait for filming."""
    store = open_store(EdgeSettings(data_folder=tmp_path))
    migrate(store)
    keeper = Keeper(store, tmp_path)
    yield keeper
    keeper.archivist.close()
    store.dispose()


def frames_in(folder, token):
    with av.open(summary_folder(folder, token) / "summary.mp4") as video:
        return sum(1 for _ in video.decode(video=0))


def test_a_group_gets_its_hour_and_gets_it_again_without_what_is_erased(quick):
    save_groups(quick.store, [Group(name="入口", cameras=("a", "b"))])
    quick.offer(10, 11, 12, HOUR_S + 5)
    quick.offer(2000, 2001, camera="b")
    quick.turn(HOUR_S + LATE_S - 1)
    assert not find_summaries(quick.store)

    (hour,) = quick.finished(HOUR_S + LATE_S, 1)
    assert (hour.group_name, hour.from_s, hour.until_s) == ("入口", NOON_S, NOON_S + HOUR_S)
    assert [card["camera"] for card in hour.cards] == ["a", "b"]
    assert frames_in(quick.folder, hour.token) == 5

    quick.archivist.order(Erase(from_s=NOON_S + 1000, until_s=NOON_S + 3000))
    (again,) = quick.finished(HOUR_S + LATE_S, 1)
    assert (quick.summaries(), frames_in(quick.folder, again.token)) == (1, 3)
    on_disk = [*quick.folder.glob("moments/*/*"), *quick.folder.glob("summaries/**/*.*")]
    assert quick.archivist.archive.used_bytes == sum(file.stat().st_size for file in on_disk)


def test_a_summary_that_cannot_be_written_says_why(quick):
    quick.offer(1)
    (quick.folder / "summaries").touch()
    for _ in range(2):  # as the dashboard repeats it
        quick.archivist.order(RequestSummary(token=TOKEN, from_s=NOON_S, until_s=NOON_S + 60))
    (row,) = quick.finished(60, 1)
    assert row.state == State.FAILED
    assert "Not a directory" in row.problem


def test_filming_leaves_out_damaged_pictures_and_keeps_to_its_length(keeper, database):
    keeper.offer(*range(100))
    keeper.offer(200, 201, jpeg=JPEG[:50])
    keeper.turn(300)
    assert count_moments(keeper.store, "a", NOON_S, NOON_S + 300, 6) == [50, 50, 0, 0, 2, 0]

    def filmed(first, last):
        fields = {"data_folder": keeper.folder, "database": database, "time_zone": "UTC"}
        span = {"from_s": NOON_S + first, "until_s": NOON_S + last}
        return film(Script(token=TOKEN, cameras=[], longest_s=10, **fields, **span))

    assert filmed(150, 300) is None
    assert not summary_folder(keeper.folder, TOKEN).exists()
    assert 8 < filmed(0, 300).length_s <= 10


def test_pictures_and_summaries_expire_after_seven_days(keeper):
    keeper.offer(0, 100)
    keeper.turn(200)
    keeper.pretend_summary(0, 100)
    keeper.turn(7 * DAY_S - 1)
    assert (keeper.seconds(), keeper.summaries()) == ([0, 100], 1)
    keeper.turn(7 * DAY_S + 1)
    assert keeper.seconds() == [100]
    assert not summary_folder(keeper.folder, TOKEN).exists()


def test_a_step_of_the_wall_clock_deletes_nothing_fresh(keeper):
    keeper.offer(0, 1)
    keeper.turn(2)
    keeper.pretend_summary(0, 1)
    for step_s in (-DAY_S, 30 * DAY_S):
        keeper.turn(3, step_s)
        assert (keeper.seconds(), keeper.summaries()) == ([0, 1], 1)


def test_erasing_takes_pictures_that_come_late_but_not_those_taken_since(keeper):
    keeper.offer(0, 10, 20)
    keeper.turn(30)
    keeper.pretend_summary(0, 20)
    keeper.archivist.order(Erase(from_s=NOON_S + 5, until_s=NOON_S + 100))
    keeper.turn(30)
    keeper.offer(2, 25, 40)
    keeper.turn(50)
    assert (keeper.seconds(), keeper.summaries()) == ([0, 2, 40], 0)


def test_an_erasure_outlasts_a_crash_and_spares_later_summaries(quick):
    quick.offer(0, 10, 20)
    quick.turn(30)
    span = {"from_s": NOON_S + 5, "until_s": NOON_S + 100}
    save_erasure(quick.store, ErasureRow(**span, ordered_s=NOON_S + 30, finished=True))

    restarted = Keeper(quick.store, quick.folder)
    restarted.turn(50)
    assert restarted.seconds() == [0]
    restarted.pretend_summary(0, 40)

    restarted = Keeper(quick.store, quick.folder)
    restarted.offer(2, 25, 40)
    restarted.turn(60)
    assert (restarted.seconds(), restarted.summaries()) == ([0, 2, 40], 1)


def test_count_only_mode_keeps_no_picture(keeper):
    keeper.offer(0)
    keeper.turn(1)
    keeper.pretend_summary(0, 0)
    change_preferences(keeper.store, {"count_only": True})
    keeper.offer(2)
    keeper.turn(3)
    assert (keeper.seconds(), keeper.summaries(), keeper.archivist.wants_pictures) == ([], 0, False)


def test_the_oldest_go_first_to_keep_within_the_budget(store, tmp_path):
    keeper = Keeper(store, tmp_path, budget_gb=3.5 * len(JPEG) / 10**9)
    keeper.pretend_summary(0, 1)
    for second in range(5):
        keeper.offer(second)
        keeper.turn(second)
    assert (keeper.seconds(), keeper.summaries()) == ([2, 3, 4], 1)
    keeper.offer(5)
    keeper.turn(5)
    assert (keeper.seconds(), keeper.summaries()) == ([3, 4, 5], 0)


def test_on_a_full_disk_pictures_give_way_and_storing_resumes(keeper):
    keeper.offer(0)
    keeper.turn(1)
    change_preferences(keeper.store, {"least_free_bytes": shutil.disk_usage(keeper.folder).total})
    keeper.offer(2)
    keeper.turn(3)
    assert (keeper.seconds(), keeper.archivist.dropped) == ([], 1)
    assert "no room" in keeper.archivist.problem
    change_preferences(keeper.store, {"least_free_bytes": 10**8})
    keeper.offer(4)
    keeper.turn(5)
    assert (keeper.seconds(), keeper.archivist.problem) == ([4], None)


def test_a_write_that_runs_out_of_space_leaves_no_empty_file(keeper):
    keeper.offer(0)
    keeper.turn(1)
    (first,) = keeper.folder.glob("moments/*/*")
    first.with_stem(str(int(first.stem) + 2)).symlink_to(Path("/dev/full"))
    keeper.offer(2, 3)
    with pytest.raises(OSError, match="No space left"):
        keeper.turn(4)
    assert (keeper.seconds(), keeper.archivist.archive.used_bytes) == ([0], len(JPEG))


def test_a_start_clears_away_a_summary_that_was_half_made(store, tmp_path):
    Keeper(store, tmp_path).pretend_summary(0, 1)
    summary_folder(tmp_path, "b" * 32).mkdir()
    Keeper(store, tmp_path)
    assert [folder.name for folder in tmp_path.glob("summaries/*")] == [TOKEN]


def test_hours_are_those_of_the_site():
    assert hour_start_s(NOON_S + 0.5, "Europe/Lisbon") == NOON_S
    assert hour_start_s(NOON_S + 0.5, "Asia/Kathmandu") == NOON_S - 45 * 60
