"""A backup: one ZIP file with the database, all else in the data folder, and the settings."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError
from sqlalchemy import Engine

from common.errors import TandemError
from common.settings import ServerSettings
from edge.store import dumps
from edge.store.database import migrate
from edge.store.privacy import Hidden

MANIFEST = "tandem-backup.json"
MAX_SMALL_BYTES = 2**20  # of the manifest, and of a settings file


class Manifest(BaseModel):
    database: str
    revision: str


def write_backup(settings: ServerSettings, stream: IO[bytes], configs: Iterable[Path]) -> None:
    """The edge may be running."""
    if (revision := dumps.revision(settings)) is None:
        raise TandemError("there is nothing to back up: the database is empty")
    manifest = Manifest(database=dumps.kind(settings), revision=revision)
    # Listed before the database is copied. A picture's row comes first and goes last, so a
    # restore brings back no picture that expiry and erasing could not find.
    files = [
        file
        for entry in _entries(settings)
        for file in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
    ]
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as backup:
        backup.writestr(MANIFEST, manifest.model_dump_json())
        with backup.open("database", "w", force_zip64=True) as member:
            dumps.dump(settings, member)
        for file in files:
            with suppress(FileNotFoundError):  # it has aged out meanwhile
                backup.write(file, "data" / file.relative_to(settings.data_folder), ZIP_STORED)
        for file in configs:
            backup.write(file, f"settings/{file.name}")


def check_backup(settings: ServerSettings, stream: IO[bytes]) -> dict[str, bytes]:
    """Read all of it, and refuse one that could not be restored here. Returns its settings."""
    with _reading(stream) as backup:
        manifest = Manifest.model_validate_json(backup.open(MANIFEST).read(MAX_SMALL_BYTES))
        backup.getinfo("database")
        if manifest.database != (here := dumps.kind(settings)):
            raise TandemError(f"the backup is of {manifest.database}, and this edge uses {here}")
        if manifest.revision not in dumps.known_revisions():
            raise TandemError("the backup is from a newer Tandem; upgrade this one first")
        needed = sum(member.file_size for member in backup.infolist())
        if needed > (free := shutil.disk_usage(settings.data_folder).free):
            raise TandemError(
                f"the backup needs {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free"
            )
        if damaged := backup.testzip():
            raise TandemError(f"the backup is damaged, at {damaged}")
        return {
            name.removeprefix("settings/"): backup.open(name).read(MAX_SMALL_BYTES)
            for name in backup.namelist()
            if name.startswith("settings/")
        }


def restore_backup(settings: ServerSettings, stream: IO[bytes]) -> bool:
    """Replace the database and the data folder's contents. No daemon may be running.

    Privacy masks and count-only mode stay in force. False if they could not be read.
    """
    folder, hidden = settings.data_folder, _hidden_now(settings)

    def keep_hidden(store: Engine) -> None:
        if hidden:
            migrate(store)
            hidden.impose(store)

    with _reading(stream) as backup, TemporaryDirectory(dir=folder, prefix=".") as scratch:
        backup.extractall(scratch, [name for name in backup.namelist() if name.startswith("data/")])
        for path in Path(scratch).rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        with backup.open("database") as member:
            dumps.load(settings, member, keep_hidden)
        for entry in _entries(settings):
            entry.rename(Path(scratch, f"old-{entry.name}"))
        for entry in Path(scratch).glob("data/*"):
            entry.rename(folder / entry.name)
    os.sync()
    return hidden is not None


def _hidden_now(settings: ServerSettings) -> Hidden | None:
    try:
        with dumps.opened(settings) as store:
            return Hidden.read(store)
    except (TandemError, ValueError):  # the latter from a damaged row
        return None


def _entries(settings: ServerSettings) -> list[Path]:
    """Hidden ones are scratch, and lost+found belongs to a disk that is mounted there."""
    left_out = {*dumps.own_files(settings), settings.data_folder / "lost+found"}
    return sorted(set(settings.data_folder.glob("[!.]*")) - left_out)


@contextmanager
def _reading(stream: IO[bytes]) -> Iterator[ZipFile]:
    try:
        with ZipFile(stream) as backup:
            yield backup
    except (BadZipFile, EOFError, KeyError, ValidationError, zlib.error):
        raise TandemError("that file is not a Tandem backup, or it is cut short") from None
