import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from common.errors import TandemError
from models.hub import HubFile, cached_model


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_a_model_is_built_once_for_each_recipe(tmp_path):
    recipe = tmp_path / "recipe"
    recipe.write_text("one")
    cached_model("m", lambda: b"first", [recipe])
    assert cached_model("m", lambda: b"second", [recipe]).read_bytes() == b"first"
    recipe.write_text("two")
    path = cached_model("m", lambda: b"third", [recipe])
    assert path.read_bytes() == b"third"
    assert list(path.parent.iterdir()) == [path]


def test_starts_at_the_same_moment_all_get_the_whole_model():
    model, together = bytes(1 << 22), threading.Barrier(4)

    def build():
        together.wait(60)
        return model

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: cached_model("m", build).read_bytes(), range(4))) == {model}


def test_a_download_is_checked(tmp_path, monkeypatch):
    file = tmp_path / "weights"
    file.write_bytes(b"right")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: file)
    wanted = HubFile("some/model", "weights", hashlib.sha256(b"right").hexdigest())
    assert wanted.fetch() == file
    file.write_bytes(b"wrong")
    with pytest.raises(TandemError, match="wrong checksum"):
        wanted.fetch()


def test_a_failed_download_names_the_file_and_the_cause(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no route\nand more")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(TandemError, match=r"weights from .*some/model: no route$"):
        HubFile("some/model", "weights", "").fetch()
