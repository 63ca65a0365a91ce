"""The progress bars of long commands. They go to standard error, out of redirected results."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TaskID, track

Item = TypeVar("Item")
_REFRESHES_PER_S = 4


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(items, escape(label), total, console=console, refresh_per_second=_REFRESHES_PER_S)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """A function that takes a task's name and the share done, and keeps a bar for each task."""
    tasks: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True), refresh_per_second=_REFRESHES_PER_S) as bars:

        def show(name: str, share: float) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(escape(name), total=1)
            bars.update(tasks[name], completed=share)

        yield show
