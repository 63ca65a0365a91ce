import subprocess

import pytest

from tests.support.clips import write_walker_clip


@pytest.fixture(scope="session")
def walker(tmp_path_factory):
    """A clip of 30 frames at 15 a second and 320x240, and its true boxes."""
    path = tmp_path_factory.mktemp("walker") / "walker.mp4"
    return path, write_walker_clip(path, frames=30)


@pytest.fixture
def convert(program, walker, tmp_path):
    """Make the file `name` from the walker, with ffmpeg's `options`."""

    def make(name, options="", source=walker[0]):
        path = tmp_path / name
        command = [program("ffmpeg"), "-v", "error", "-i", source, *options.split(), path]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
        return path

    return make
