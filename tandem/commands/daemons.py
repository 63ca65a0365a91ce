"""`tandem camera` and `tandem edge`."""

from pathlib import Path
from typing import Annotated

import typer

from common.logs import start_logging
from tandem.signals import exit_on_signals

app = typer.Typer()

SettingsFile = Annotated[Path, typer.Argument(metavar="FILE", help="The settings, in TOML.")]


@app.command()
def camera(file: SettingsFile) -> None:
    """Run one camera: track every frame, and send keyframes to the edge."""
    exit_on_signals()
    from common.settings import CameraSettings

    settings = CameraSettings.read(file)
    start_logging(f"camera {settings.name}", settings.log_level)
    from tandem.camera import open_camera

    with open_camera(settings) as daemon:
        while True:
            daemon.turn()


@app.command()
def edge(file: SettingsFile) -> None:
    """Run the edge: answer every camera's keyframes, and keep the store."""
    exit_on_signals()
    from common.settings import EdgeSettings

    settings = EdgeSettings.read(file)
    start_logging("edge", settings.log_level)
    from tandem.edge import open_edge

    with open_edge(settings) as daemon:
        while True:
            daemon.turn()
