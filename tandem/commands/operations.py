"""Looking after an installed machine: `doctor`, `backup`, `restore` and what install.sh calls."""

from pathlib import Path
from typing import Annotated

import typer

from common.errors import TandemError
from tandem.signals import exit_on_signals

app = typer.Typer()

ByHand = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The settings of one that you run by hand.")
]


@app.command()
def doctor(camera: ByHand = None, edge: ByHand = None, worker: ByHand = None) -> None:
    """Check this machine's services, and say how to mend what is wrong."""
    from tandem.doctor import rounds

    files = {"camera": camera, "edge": edge, "worker": worker}
    if by_hand := {kind: file for kind, file in files.items() if file}:
        visits = rounds.by_hand(by_hand)
    else:
        visits = rounds.as_installed()
    if not rounds.report(visits):
        raise typer.Exit(1)


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The ZIP file to write.")]) -> None:
    """Save the edge's database, pictures, keys and settings, while it runs."""
    from tandem.installation.backups import back_up

    exit_on_signals(status=1)
    back_up(file)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB). It holds keys: keep it private.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `tandem backup`.")],
    discard: Annotated[
        bool, typer.Option("--discard", help="Keep no copy of the data that it replaces.")
    ] = False,
) -> None:
    """Put a backup's database, pictures and keys in place, and restart the edge."""
    from tandem.installation import backups

    exit_on_signals(status=1)
    backups.restore(file, keep_copy=not discard)
    print("Restored. The edge is running.")


@app.command()
def remove_camera(name: Annotated[str, typer.Argument(help="As the dashboard shows it.")]) -> None:
    """Stop one of this machine's cameras for good, and delete its settings and login."""
    from tandem.installation import roles

    roles.remove_camera(name)


@app.command(hidden=True)
def install(
    role: str,
    join: str | None = None,
    edge: str | None = None,
    source: str | None = None,
    detector: str | None = None,
    detector_kind: str | None = None,
    count_only: bool = False,
    port: Annotated[int | None, typer.Option(min=1024, max=65535)] = None,
) -> None:
    """The second half of install.sh."""
    from tandem.installation import releases, roles

    if not (releases.THIS / "systemd").is_dir():
        raise TandemError("run install.sh instead")
    exit_on_signals(status=1)
    wishes = roles.Wishes(join, edge, source, detector, detector_kind, count_only, port)
    roles.install(role, wishes)
