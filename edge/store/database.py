"""Opening the store, and bringing its tables up to date."""

from importlib.resources import files
from sqlite3 import Connection as SqliteConnection

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from common.errors import TandemError
from common.settings import ServerSettings


def open_store(settings: ServerSettings) -> Engine:
    """The database that `settings` names. Only the edge goes on to `migrate` it."""
    settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    own_file = URL.create("sqlite", database=str(settings.data_folder / "tandem.db"))
    try:
        address = make_url(settings.database or own_file)
        if address.drivername in ("postgres", "postgresql"):
            address = address.set(drivername="postgresql+psycopg")
        # A server's restart leaves dead connections in the pool, which the ping replaces.
        is_served = address.get_backend_name() != "sqlite"
        store = create_engine(address, hide_parameters=True, pool_pre_ping=is_served)
    except ImportError as error:
        raise TandemError(
            f"the database address needs the driver {error.name}, which is not installed; "
            "Tandem's extra `postgres` has PostgreSQL's"
        ) from None
    except (ArgumentError, ValueError) as error:
        raise TandemError(f"the database address cannot be used: {error}") from None
    if store.dialect.name == "sqlite":
        event.listen(store, "connect", _set_up_sqlite)
    return store


def migrate(store: Engine) -> None:
    """Apply the missing revisions: all of them or, if power fails half way, none."""
    from alembic import command, config, util  # slow to import, and needless to the dashboard

    alembic = config.Config()
    alembic.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    try:
        with store.begin() as connection:
            if store.dialect.name == "sqlite":
                # Python's driver opens no transaction for changes to the schema.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            alembic.attributes["connection"] = connection
            command.upgrade(alembic, "head")
    except DBAPIError as error:
        raise TandemError(f"cannot open the database {_name(store)}: {error.orig}") from None
    except util.CommandError as error:
        raise TandemError(f"the database {_name(store)} is from a newer Tandem: {error}") from None


def _name(store: Engine) -> str:
    return store.url.database or store.dialect.name


def _set_up_sqlite(connection: SqliteConnection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")  # readers never hold up the edge
    connection.execute("PRAGMA synchronous = FULL")  # cameras forget what a commit has confirmed
    connection.execute("PRAGMA foreign_keys = ON")
