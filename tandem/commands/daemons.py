"""`tandem camera`, `tandem edge` and `tandem worker`."""

from pathlib import Path
from typing import Annotated

import typer

from common.logs import start_logging
from tandem.signals import exit_on_signals
from tandem.supervised import camera_state, run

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
        run(daemon, camera_state)


@app.command()
def edge(file: SettingsFile) -> None:
    """Run the edge: answer every camera's keyframes, and keep the store."""
    exit_on_signals()
    from common.settings import EdgeSettings

    settings = EdgeSettings.read(file)
    start_logging("edge", settings.log_level)
    from tandem.edge import open_edge

    with open_edge(settings) as daemon:
        run(daemon)


@app.command()
def worker(file: SettingsFile) -> None:
    """Lend this machine's detector to the edge."""
    exit_on_signals()
    from common.settings import WorkerSettings

    settings = WorkerSettings.read(file)
    start_logging(f"worker {settings.name}", settings.log_level)
    from tandem.worker import open_worker

    with open_worker(settings) as daemon:
        run(daemon)
