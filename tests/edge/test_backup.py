import io
import threading
import zipfile

import pytest
from sqlalchemy import inspect, text

from common.errors import TandemError
from common.layout import Layout, Line, Region
from common.settings import ServerSettings
from edge.backup import MANIFEST, check_backup, restore_backup, write_backup
from edge.store import dumps
from edge.store.database import migrate, open_store
from edge.store.layouts import read_layout, revise_order
from edge.store.preferences import change_preferences, read_preferences
from edge.store.privacy import Hidden

LINE = Line(name="gate", start=(0, 0), end=(1, 1))
WINDOW = Region(name="window", corners=[(0, 0), (0.5, 0), (0.5, 0.5)])
WIDER = Region(name="window", corners=[(0, 0), (1, 0), (1, 1)])


@pytest.fixture
def settings(store, database, tmp_path):
    with store.begin() as connection:
        connection.execute(text("CREATE TABLE ledger (amount INTEGER)"))
    (tmp_path / "keys").mkdir()
    (tmp_path / "keys/sécret").write_text("old key")
    return ServerSettings(data_folder=tmp_path, database=database)


@pytest.fixture
def small(tmp_path):
    """Settings of a store in SQLite, and a backup of it."""
    settings = ServerSettings(data_folder=tmp_path)
    migrate(store := open_store(settings))
    store.dispose()
    (tmp_path / "picture.jpg").write_bytes(b"a picture")
    write_backup(settings, stream := io.BytesIO(), [])
    return settings, stream.getvalue()


def test_a_backup_amid_writes_restores_one_moment(settings, store, tmp_path, tmp_path_factory):
    (config := tmp_path_factory.mktemp("etc") / "edge.toml").write_text("# mine")
    begun, done, stream = threading.Event(), threading.Event(), io.BytesIO()

    def keep_books():
        while not done.is_set():
            with store.begin() as connection:
                for amount in 1, -1:
                    connection.execute(text(f"INSERT INTO ledger VALUES ({amount})"))
            begun.set()

    (writer := threading.Thread(target=keep_books)).start()
    try:
        assert begun.wait(60)
        write_backup(settings, stream, [config])
    finally:
        done.set()
        writer.join()
    with store.begin() as connection:
        connection.execute(text("DELETE FROM ledger"))
        connection.execute(text("CREATE TABLE later (id INTEGER)"))
    store.dispose()
    (tmp_path / "keys/sécret").write_text("new key")
    (tmp_path / "later.jpg").touch()

    assert check_backup(settings, stream) == {"edge.toml": b"# mine"}
    restore_backup(settings, stream)
    with store.connect() as connection:
        rows, total = connection.execute(text("SELECT count(*), sum(amount) FROM ledger")).one()
    assert (rows > 0, total) == (True, 0)
    assert "later" not in inspect(store).get_table_names()
    assert (tmp_path / "keys/sécret").read_text() == "old key"
    assert (tmp_path / "keys/sécret").stat().st_mode & 0o777 == 0o600
    assert {*tmp_path.iterdir()} - {*dumps.own_files(settings)} == {tmp_path / "keys"}


def test_a_backup_holds_no_picture_that_its_database_cannot_expire(small, tmp_path, monkeypatch):
    settings, dump = small[0], dumps.dump

    def dump_as_a_picture_arrives(*arguments):
        dump(*arguments)
        (tmp_path / "late.jpg").write_bytes(b"its row came too late")

    monkeypatch.setattr(dumps, "dump", dump_as_a_picture_arrives)
    write_backup(settings, stream := io.BytesIO(), [])
    restore_backup(settings, stream)
    assert [file.name for file in tmp_path.glob("*.jpg")] == ["picture.jpg"]


def test_a_damaged_database_gives_no_backup_but_can_be_restored_over(small, tmp_path):
    settings, backup = small
    revision = dumps.revision(settings)
    with (tmp_path / "tandem.db").open("r+b") as file:
        file.seek(-4096, io.SEEK_END)
        file.write(b"\xff" * 4096)
    with pytest.raises(TandemError, match="cannot read the database"):
        write_backup(settings, io.BytesIO(), [])
    check_backup(settings, io.BytesIO(backup))
    restore_backup(settings, io.BytesIO(backup))
    write_backup(settings, io.BytesIO(), [])
    assert dumps.revision(settings) == revision


@pytest.mark.parametrize("count_only_now", [True, False])
def test_a_restore_uncovers_nothing(settings, store, count_only_now):
    masked = Layout(privacy_masks=[WINDOW])
    then = {"drawn": Layout(lines=[LINE]), "widened": masked, "bared": masked}
    now = {"drawn": masked, "widened": Layout(privacy_masks=[WIDER]), "bared": Layout()}
    now["joined"] = masked
    for camera, layout in then.items():
        revise_order(store, camera, layout=layout)
    change_preferences(store, {"count_only": not count_only_now})
    write_backup(settings, stream := io.BytesIO(), [])
    for camera, layout in now.items():
        revise_order(store, camera, layout=layout)
    change_preferences(store, {"count_only": count_only_now})
    store.dispose()

    assert restore_backup(settings, stream)
    assert read_preferences(store).count_only
    assert {camera: read_layout(store, camera) for camera in now} == now | {
        "drawn": Layout(lines=[LINE], privacy_masks=[WINDOW]),
        "bared": masked,
    }


def test_a_restore_that_cannot_keep_the_masks_replaces_nothing(small, monkeypatch):
    settings, backup = small
    with dumps.opened(settings) as store:
        revise_order(store, "yard", layout=Layout(privacy_masks=[WINDOW]))

    def fill_the_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr(Hidden, "impose", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        restore_backup(settings, io.BytesIO(backup))
    with dumps.opened(settings) as store:
        assert read_layout(store, "yard").privacy_masks == (WINDOW,)


@pytest.mark.parametrize("content", [b"", b"not a database" * 99], ids=["empty", "garbled"])
def test_a_restore_over_an_unreadable_database_says_that_it_kept_nothing(small, tmp_path, content):
    settings, backup = small
    revision = dumps.revision(settings)
    (tmp_path / "tandem.db").write_bytes(content)
    assert not restore_backup(settings, io.BytesIO(backup))
    assert dumps.revision(settings) == revision


def with_manifest(database, revision):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as backup:
        backup.writestr(MANIFEST, f'{{"database": "{database}", "revision": "{revision}"}}')
        backup.writestr("database", "")
    return stream.getvalue()


def test_a_backup_that_cannot_be_restored_is_refused_with_the_cause(small):
    settings, backup = small
    causes = {
        b"": "not a Tandem backup",
        backup[:-200]: "cut short",
        backup.replace(b"a picture", b"b picture"): "damaged, at data/picture.jpg",
        with_manifest("sqlite", "9999"): "newer Tandem",
        with_manifest("postgresql", dumps.revision(settings)): "this edge uses sqlite",
    }
    for content, cause in causes.items():
        with pytest.raises(TandemError, match=cause):
            check_backup(settings, io.BytesIO(content))
