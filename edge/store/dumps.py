"""The whole database as one stream of bytes, and back."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Engine, inspect
from sqlalchemy.exc import DBAPIError

from common.errors import TandemError
from common.files import replacing, sync
from common.settings import ServerSettings
from edge.store.database import open_store


def kind(settings: ServerSettings) -> str:
    """`sqlite` or `postgresql`. A dump can be loaded only into its own kind."""
    return open_store(settings).dialect.name


def own_files(settings: ServerSettings) -> list[Path]:
    """SQLite's file and its journals, which are never to be copied as files."""
    if kind(settings) != "sqlite":
        return []
    return [Path(f"{open_store(settings).url.database}{end}") for end in ("", "-wal", "-shm")]


def revision(settings: ServerSettings) -> str | None:
    """The last migration that was applied."""
    with opened(settings) as store, store.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def known_revisions() -> set[str]:
    return {each.revision for each in ScriptDirectory(str(files("migrations"))).walk_revisions()}


def dump(settings: ServerSettings, stream: IO[bytes]) -> None:
    """Write the database as it is at one moment. The edge may go on writing meanwhile."""
    with opened(settings) as store, TemporaryDirectory(dir=settings.data_folder, prefix=".") as at:
        copy = Path(at, "copy")
        if store.dialect.name == "sqlite":
            _copy_sqlite(own_files(settings)[0], copy)
        else:
            _postgres(store, "pg_dump", "--no-owner", "--no-privileges", f"--file={copy}")
        with copy.open("rb") as content:
            shutil.copyfileobj(content, stream)


def load(
    settings: ServerSettings, stream: IO[bytes], amend: Callable[[Engine], None] = lambda _: None
) -> None:
    """Replace the database, wholly or not at all. No daemon may be running.

    `amend` changes the new one: SQLite's before it takes its place, and PostgreSQL's just after.
    """
    if kind(settings) == "sqlite":
        file, *journals = own_files(settings)
        with replacing(file) as draft:
            with draft.open("wb") as content:
                shutil.copyfileobj(stream, content)
            address = str(URL.create("sqlite", database=str(draft)))
            with opened(settings.model_copy(update={"database": address})) as store:
                amend(store)
            sync(draft)  # before the old one loses its journals
            for journal in journals:
                journal.unlink(missing_ok=True)
        return
    with opened(settings) as store, TemporaryFile(dir=settings.data_folder) as script:
        for table in inspect(store).get_table_names():
            name = store.dialect.identifier_preparer.quote(table)
            script.write(f"DROP TABLE {name} CASCADE;\n".encode())
        shutil.copyfileobj(stream, script)
        script.seek(0)
        options = "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-"
        _postgres(store, "psql", *options, stdin=script)
        amend(store)


@contextmanager
def opened(settings: ServerSettings) -> Iterator[Engine]:
    """The store for one block, in which its failures become a `TandemError`."""
    store = open_store(settings)
    try:
        yield store
    except (DBAPIError, sqlite3.Error) as error:
        raise TandemError(f"cannot read the database: {getattr(error, 'orig', error)}") from None
    finally:
        store.dispose()


def _copy_sqlite(file: Path, copy: Path) -> None:
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(copy)) as target:
        live.backup(target)
        # Or a damaged database would quietly take the place of the last good backup.
        if (verdict := target.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(f"it is damaged ({' '.join(verdict.split())})")


def _postgres(store: Engine, program: str, *options: str, stdin: IO[bytes] | None = None) -> None:
    if not shutil.which(program):
        raise TandemError(f"{program} is missing; install postgresql-client")
    # The password stays out of the process list.
    address = store.url._replace(drivername="postgresql", password=None).render_as_string()
    secret = {"PGPASSWORD": store.url.password} if store.url.password else {}
    done = subprocess.run(
        [program, "--no-password", f"--dbname={address}", *options],
        stdin=stdin,
        env=os.environ | secret,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise TandemError(f"{program} failed: {' '.join(done.stderr.split())}")
