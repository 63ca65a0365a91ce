"""Writing files so that a failure leaves the old one whole."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from common.errors import TandemError


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` if the block succeeds.

    After a power cut, `path` is wholly old or wholly new.
    """
    if path.is_dir():
        raise TandemError(f"cannot write {path}: it is a folder")
    if path.is_relative_to("/dev") or path.is_fifo():  # such as /dev/stdout: never replace it
        yield path
        return
    partial = path.resolve().with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.touch(mode)
    except OSError as error:
        raise TandemError(f"cannot write {path}: {str(error.strerror).lower()}") from None
    try:
        yield partial
        sync(partial)
        partial.replace(path.resolve())
        sync(partial.parent)
    finally:
        partial.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # as some network file systems say of a folder
            raise
    finally:
        os.close(descriptor)


@contextmanager
def private_file(path: Path) -> Iterator[TextIO]:
    """Replace `path` with a file that only its owner can read."""
    with replacing(path, 0o600) as scratch, scratch.open("w", encoding="utf-8") as stream:
        yield stream


def write_private(path: Path, text: str) -> None:
    """Writes nothing if the file says `text` already, so a full disk is then no obstacle."""
    if not path.exists() or path.read_bytes() != text.encode():
        with private_file(path) as stream:
            stream.write(text)
