"""The `tandem` command."""

import pkgutil
import sys
from importlib import import_module

import typer

from common.errors import TandemError
from tandem import commands

app = typer.Typer(
    help="A camera network that recognises objects in every frame.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    app.add_typer(import_module(module.name).app)


def main() -> None:
    try:
        app(prog_name="tandem")
    except (TandemError, OSError) as error:
        sys.exit(f"tandem: {error}")
