"""The sample clip: OpenCV's vtest.avi, a scene of people walking from the PETS 2009 data set."""

import hashlib
import lzma
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import IO
from urllib.request import urlopen

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress

from common.errors import TandemError
from common.folders import cache_folder

CLIP_NAME = "vtest.avi"
CLIP_BYTES = 8_131_690
CLIP_SHA256 = "45cddc9490be69345cbdab64ca583be65987e864ca408038e648db99e10516cf"
OPENCV_URL = "https://raw.githubusercontent.com/opencv/opencv/4.10.0/samples/data/vtest.avi"
DEBIAN_PACKAGE = "opencv-doc"
DEBIAN_URL = "https://deb.debian.org/debian/pool/main/o/opencv/opencv-doc_4.6.0+dfsg-12_all.deb"
TIMEOUT_S = 5

_FAILURES = (OSError, HTTPException, EOFError, ValueError, tarfile.TarError, lzma.LZMAError)


def sample_clip() -> Path:
    """The clip's place in the user's cache. It is fetched if it is missing or damaged."""
    try:
        clip = cache_folder("samples") / CLIP_NAME
        if not (clip.is_file() and _is_the_clip(clip.read_bytes())):
            with tempfile.TemporaryDirectory(dir=clip.parent) as scratch:
                whole = Path(scratch, CLIP_NAME)
                whole.write_bytes(_fetch(clip))
                whole.replace(clip)
    except OSError as error:
        raise TandemError(f"cannot keep the sample clip in the cache: {error}") from error
    return clip


def _is_the_clip(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == CLIP_SHA256


def _fetch(clip: Path) -> bytes:
    ways: dict[str, Callable[[Progress], bytes]] = {"OpenCV's repository": _from_opencv}
    if shutil.which("apt-get"):  # it knows this machine's mirror, proxy and package version
        ways["apt"] = _from_apt
    ways["Debian's archive"] = _from_debian
    failures = []
    for place, way in ways.items():
        columns = (f"Fetching the sample clip from {place}", BarColumn(), DownloadColumn())
        try:
            with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
                content = way(progress)
            if _is_the_clip(content):
                return content
            failures.append(f"{place}: wrong checksum")
        except _FAILURES as error:
            failures.append(f"{place}: {getattr(error, 'reason', error)}")
    raise TandemError(
        f"cannot fetch the sample clip ({'; '.join(failures)}); "
        f"name a video of your own, or put OpenCV's {CLIP_NAME} in {clip.parent}"
    )


@contextmanager
def _download(url: str, progress: Progress) -> Iterator[IO[bytes]]:
    with urlopen(url, timeout=TIMEOUT_S) as response:
        yield progress.wrap_file(response, response.length or CLIP_BYTES)


def _from_opencv(progress: Progress) -> bytes:
    with _download(OPENCV_URL, progress) as body:
        # In pieces, so that the bar moves.
        return b"".join(body.read(1 << 16) for _ in range((CLIP_BYTES >> 16) + 1))


def _from_debian(progress: Progress) -> bytes:
    with _download(DEBIAN_URL, progress) as package:
        return _clip_in_package(package)


def _from_apt(progress: Progress) -> bytes:
    """With package lists of its own, apt needs neither root nor an earlier `apt-get update`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "lists/partial").mkdir(parents=True)
        settings = (
            f"Dir::State::Lists={folder / 'lists'}",
            f"Dir::Cache={folder}",
            f"Acquire::http::Timeout={TIMEOUT_S}",
            "Acquire::Retries=0",
            "Acquire::Languages=none",
        )
        apt = ["apt-get", "-qq", *(f"--option={setting}" for setting in settings)]
        task = progress.add_task("", total=None)
        for step in (["update"], ["download", DEBIAN_PACKAGE]):
            quiet = subprocess.DEVNULL
            with subprocess.Popen(apt + step, cwd=folder, stdout=quiet, stderr=quiet) as child:
                while _still_running(child):
                    fetched_bytes = sum(file.stat().st_size for file in folder.glob("*.deb"))
                    progress.update(task, completed=fetched_bytes)
        for file in folder.glob("*.deb"):
            with file.open("rb") as package:
                return _clip_in_package(package)
    raise ValueError(f"it could not download {DEBIAN_PACKAGE}")


def _still_running(child: subprocess.Popen[bytes]) -> bool:
    try:
        child.wait(0.1)
    except subprocess.TimeoutExpired:
        return True
    return False


def _clip_in_package(package: IO[bytes]) -> bytes:
    """Read a .deb, which is an ar archive that ends with a tar, only as far as the clip."""
    if package.read(8) != b"!<arch>\n":
        raise ValueError("not a Debian package")
    while not (header := package.read(60)).startswith(b"data.tar"):
        size = int(header[48:58])
        package.read(size + size % 2)
    with tarfile.open(fileobj=package, mode="r|*") as files:
        for member in files:
            if member.name.endswith(f"/{CLIP_NAME}") and (content := files.extractfile(member)):
                return content.read(CLIP_BYTES)
    raise ValueError(f"the package holds no {CLIP_NAME}")
