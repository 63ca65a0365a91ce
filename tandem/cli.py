"""The `tandem` command."""

import pkgutil
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from common.errors import TandemError
from tandem import commands

PANELS = {
    "Try it": "demo run score summarize",
    "Run a site": "camera edge worker dashboard broker",
    "Look after a site": "doctor site join account remove-camera backup restore",
    "Measure and train": "bench load detector policy counting learning fastforward paper train",
}
_PANEL_OF = {name: title for title, names in PANELS.items() for name in names.split()}


class Panels(TyperGroup):
    """Lists the commands in the order of `PANELS`."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        listed = {name: self.commands[name] for name in _PANEL_OF}
        for name, command in listed.items():
            command.rich_help_panel = _PANEL_OF[name]  # type: ignore[attr-defined]
        self.commands = {**listed, **self.commands}


app = typer.Typer(
    cls=Panels,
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
