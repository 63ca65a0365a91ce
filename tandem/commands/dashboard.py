"""`tandem dashboard` and `tandem account`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from common.errors import TandemError

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from common.settings import DashboardSettings

app = typer.Typer()
account = typer.Typer(help="Manage who may sign in to the dashboard.", no_args_is_help=True)
app.add_typer(account, name="account")

File = Annotated[Path, typer.Argument(help="The dashboard's settings, as TOML.")]
Name = Annotated[str, typer.Argument(help="The account's name.")]


@app.command()
def dashboard(file: File) -> None:
    """Serve the dashboard and its API."""
    from common.logs import start_logging
    from common.settings import DashboardSettings
    from dashboard.server import serve

    settings = DashboardSettings.read(file)
    start_logging("dashboard", settings.log_level)
    serve(settings)


@account.command()
def add(
    file: File,
    name: Name,
    viewer: Annotated[bool, typer.Option("--viewer", help="May look, but change nothing.")] = False,
) -> None:
    """Add an account. Its password is asked for, or read from a pipe."""
    from edge.store.accounts import add_account

    add_account(_store(file), name, _new_password(), "viewer" if viewer else "admin")


@account.command()
def reset(file: File, name: Name) -> None:
    """Replace an account's password, and sign it out of every browser."""
    from edge.store.accounts import set_password

    set_password(_store(file), name, _new_password())


@account.command()
def remove(file: File, name: Name) -> None:
    """Remove an account, with its sessions and tokens."""
    from edge.store.accounts import remove_account

    remove_account(_store(file), name)


@account.command("list")
def list_names(file: File) -> None:
    """Print each account's role and name."""
    from edge.store.accounts import roles

    for name, role in roles(_store(file)).items():
        print(f"{role}\t{name}")


@account.command()
def token(
    file: File,
    name: Name,
    label: Annotated[str, typer.Option(help="What the token is for.")] = "command line",
) -> None:
    """Print a new API token for an account."""
    from edge.store.accounts import issue

    print(issue(_store(file), name, "token", label))


def open_site(file: Path) -> "tuple[DashboardSettings, Engine]":
    from common.settings import DashboardSettings
    from edge.store.accounts import has_tables
    from edge.store.database import open_store

    settings = DashboardSettings.read(file)
    store = open_store(settings)
    if not has_tables(store):
        raise TandemError(f"the database that {file} names is empty; start `tandem edge` first")
    return settings, store


def _store(file: Path) -> "Engine":
    return open_site(file)[1]


def _new_password() -> str:
    """Never an option: a command line shows in the shell's history and the process list."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password: str = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return password
