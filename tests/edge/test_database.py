import pkgutil
from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, inspect

import edge.store
from common.errors import TandemError
from common.settings import EdgeSettings
from edge.store.cameras import known_cameras, save_camera
from edge.store.database import migrate, open_store
from edge.store.schema import Base


@pytest.fixture
def store(database, tmp_path):
    """With no tables yet."""
    store = open_store(EdgeSettings(data_folder=tmp_path / "100% ?data", database=database))
    yield store
    store.dispose()


def test_the_revisions_equal_the_models(store):
    for module in pkgutil.iter_modules(edge.store.__path__, "edge.store."):
        import_module(module.name)
    migrate(store)
    with store.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        if store.dialect.name == "sqlite":
            assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_migrating_again_keeps_the_data(store):
    migrate(store)
    save_camera(store, "入口'; --", {"alpha": 1})
    save_camera(store, "入口'; --", {"alpha": 2})
    migrate(store)
    assert known_cameras(store) == {"入口'; --": {"alpha": 2}}


def test_an_interrupted_migration_leaves_nothing_half_made(store):
    def interrupt(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO alembic_version"):
            raise InterruptedError

    event.listen(store, "before_cursor_execute", interrupt)
    with pytest.raises(InterruptedError):
        migrate(store)
    assert inspect(store).get_table_names() == []


def test_a_database_from_a_newer_version_is_refused(store):
    migrate(store)
    with store.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(TandemError, match="newer"):
        migrate(store)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "tandem.db"
    file.write_text("notes " * 100)
    with pytest.raises(TandemError, match=r"tandem\.db: file is not a database"):
        migrate(open_store(EdgeSettings(data_folder=tmp_path)))
    assert file.read_text() == "notes " * 100


def test_a_bad_address_is_refused_without_quoting_it(tmp_path):
    with pytest.raises(TandemError, match="address") as refusal:
        open_store(EdgeSettings(data_folder=tmp_path, database="me:s3cret@nowhere"))
    assert "s3cret" not in str(refusal.value)


def test_a_missing_driver_is_named(tmp_path):
    with pytest.raises(TandemError, match="driver pg8000"):
        open_store(EdgeSettings(data_folder=tmp_path, database="postgresql+pg8000:///tandem"))


def test_the_store_outlasts_a_restart_of_postgresql(postgres, tmp_path):
    address = postgres.new_database().replace("tandem@", "tandem:s3cret@")
    store = open_store(EdgeSettings(data_folder=tmp_path, database=address))
    postgres.stop()
    try:
        with pytest.raises(TandemError, match="cannot open the database test") as refusal:
            migrate(store)
    finally:
        postgres.start()
    assert "s3cret" not in str(refusal.value)
    migrate(store)
    save_camera(store, "yard", {})
    postgres.stop()
    postgres.start()
    assert known_cameras(store) == {"yard": {}}
    store.dispose()
