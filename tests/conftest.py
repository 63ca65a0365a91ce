import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from common.settings import ServerSettings
from edge.store.database import migrate, open_store
from tests.support.databases import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    """Cameras keep state between runs, and tests reuse their names."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def program():
    """Find a system program. Without it the test is skipped, except under CI, where it fails."""

    def find(name):
        # Debian keeps servers in folders that are not on an ordinary user's PATH.
        folders = [*os.get_exec_path(), "/usr/sbin", *Path("/usr/lib/postgresql").glob("*/bin")]
        path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def postgres(program):
    with Postgres(program) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The `database` setting for an empty store. A test that takes it runs on each kind."""
    if request.param == "sqlite":
        return None
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(database, tmp_path):
    """A store with its tables made, on SQLite and then on PostgreSQL."""
    store = open_store(ServerSettings(data_folder=tmp_path, database=database))
    migrate(store)
    yield store
    store.dispose()
