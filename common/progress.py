"""The progress bar of every long command."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """`items`, with a bar on standard error, so that it stays out of redirected results."""
    console = Console(stderr=True)
    return track(items, escape(label), total=total, console=console, refresh_per_second=4)
