import os
import shutil

import pytest
from hypothesis import settings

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
        # Debian keeps servers in /usr/sbin, which is not on an ordinary user's PATH.
        path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
