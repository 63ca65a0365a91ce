"""Writing files so that a failure leaves the old one whole."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common.errors import TandemError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` if the block succeeds."""
    if path.is_dir():
        raise TandemError(f"cannot write {path}: it is a folder")
    if path.is_relative_to("/dev") or path.is_fifo():  # such as /dev/stdout: never replace it
        yield path
        return
    partial = path.resolve().with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.touch()
    except OSError as error:
        raise TandemError(f"cannot write {path}: {str(error.strerror).lower()}") from None
    try:
        yield partial
        partial.replace(path.resolve())
    finally:
        partial.unlink(missing_ok=True)
