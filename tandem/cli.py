"""The `tandem` command."""

import pkgutil
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from common.errors import TandemError
from tandem import commands

SECTIONS = {
    "Try it": "demo run score summarize",
    "Run a site": "camera edge worker dashboard broker",
    "Look after a site": "doctor site join account remove-camera backup restore",
    "Measure and train": "bench load detector policy counting learning fastforward paper train",
}


class Sections(TyperGroup):
    """Lists the commands under the headings of `SECTIONS`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name, self.commands[name].get_short_help_str(200)) for name in names.split()]
                )


app = typer.Typer(
    cls=Sections,
    help="A camera network that recognises objects in every frame.",
    add_completion=False,
    context_settings={"max_content_width": 120},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # loading Rich would take as long as all the rest
)
for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    app.add_typer(import_module(module.name).app)


def main() -> None:
    try:
        app(prog_name="tandem")
    except (TandemError, OSError) as error:
        sys.exit(f"tandem: {error}")
