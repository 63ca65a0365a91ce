import hashlib
import io
import shutil
import sys
import tarfile
from types import SimpleNamespace

import pytest

from common import sample
from common.errors import TandemError
from tests.support.streams import http_server, send_whole

CLIP = bytes(range(256)) * 1000


def debian_package(clip):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:xz") as files:
        for name, content in (("./doc/copyright", b"text"), ("./doc/data/vtest.avi", clip)):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            files.addfile(member, io.BytesIO(content))
    parts = {"debian-binary": b"2.0\n", "control.tar.xz": b"odd", "data.tar.xz": data.getvalue()}
    return b"!<arch>\n" + b"".join(
        f"{name:<48}{len(part):<10}`\n".encode() + part + b"\n" * (len(part) % 2)
        for name, part in parts.items()
    )


@pytest.fixture(autouse=True)
def world(tmp_path, monkeypatch):
    """An empty cache, a PATH without apt, and both places on a loopback server."""
    world = SimpleNamespace(served={}, asked=[], cache=tmp_path / "tandem/samples")

    def answer(request):
        world.asked.append(request.path)
        if request.path in world.served:
            send_whole(request, world.served[request.path])
        else:
            request.send_error(404)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sample, "CLIP_BYTES", len(CLIP))
    monkeypatch.setattr(sample, "CLIP_SHA256", hashlib.sha256(CLIP).hexdigest())
    with http_server(answer) as host:
        monkeypatch.setattr(sample, "OPENCV_URL", f"http://{host}/opencv")
        monkeypatch.setattr(sample, "DEBIAN_URL", f"http://{host}/debian")
        yield world


def test_the_clip_is_fetched_once_and_again_if_damaged(world):
    world.served["/opencv"] = CLIP
    assert sample.sample_clip().read_bytes() == CLIP
    sample.sample_clip().write_bytes(CLIP[:-1])
    assert world.asked == ["/opencv"]
    assert sample.sample_clip().read_bytes() == CLIP
    assert [file.name for file in world.cache.iterdir()] == ["vtest.avi"]


@pytest.mark.parametrize("served", [{}, {"/opencv": b"<html>Sign in to this network</html>"}])
def test_debians_package_stands_in_without_apt(world, served):
    world.served = {"/debian": debian_package(CLIP), **served}
    assert sample.sample_clip().read_bytes() == CLIP


def test_apt_is_asked_with_lists_of_its_own(world, tmp_path):
    (tmp_path / "package").write_bytes(debian_package(CLIP))
    (tmp_path / "apt-get").write_text(f"""#!{sys.executable}
import pathlib, shutil, sys
settings = dict(word.split("=")[1:] for word in sys.argv if word.startswith("--option"))
index = pathlib.Path(settings["Dir::State::Lists"], "Packages")
if sys.argv[-1] == "update":
    index.touch()
elif sys.argv[-2:] == ["download", "opencv-doc"] and index.exists():
    shutil.copy({str(tmp_path / "package")!r}, "opencv-doc_all.deb")
""")
    (tmp_path / "apt-get").chmod(0o755)
    assert shutil.which("apt-get") == str(tmp_path / "apt-get")
    assert sample.sample_clip().read_bytes() == CLIP
    assert world.asked == ["/opencv"]


@pytest.mark.parametrize(
    "package",
    [b"<html>", debian_package(b"another clip"), debian_package(CLIP)[:400], b"!<arch>\n"],
    ids=["page", "other clip", "cut", "empty"],
)
def test_failure_names_each_place_and_keeps_nothing(world, package):
    world.served["/debian"] = package
    with pytest.raises(TandemError, match=r"repository: Not Found; Debian's archive: .*vtest\.avi"):
        sample.sample_clip()
    assert list(world.cache.iterdir()) == []
