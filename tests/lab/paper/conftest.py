import pytest

from lab.paper.clip import read_clip
from lab.paper.recall import Sights
from tests.support.clips import write_walker_clip

FRAMES = 36


@pytest.fixture(scope="session")
def clip_folder(tmp_path_factory):
    """The walker, with a detector that is exactly right."""
    folder = tmp_path_factory.mktemp("clips") / "walker <b>"
    folder.mkdir()
    boxes = write_walker_clip(folder / "video.mp4", frames=FRAMES, size=(160, 120))
    places = [f"{left},{top},{right - left},{bottom - top}" for left, top, right, bottom in boxes]
    for name, row in {"gt.txt": "{},1,{},1,1,1\n", "det.txt": "{},-1,{},0.9,1\n"}.items():
        (folder / name).write_text("".join(row.format(*pair) for pair in enumerate(places, 1)))
    return folder


@pytest.fixture(scope="session")
def clip(clip_folder):
    return read_clip(clip_folder)


@pytest.fixture(scope="session")
def sights(clip):
    return Sights(clip)
