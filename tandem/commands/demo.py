"""`tandem demo`."""

from typing import Annotated

import typer

from tandem.options import DetectorKind, DetectorName
from tandem.signals import exit_on_signals

app = typer.Typer()


@app.command()
def demo(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Videos, streams or devices, one for each camera. "
            "With none, three views of a sample clip.",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The dashboard's port.")] = 8080,
    detector: DetectorName = "detr",
    detector_kind: DetectorKind = None,
) -> None:
    """Run the whole system on this machine, and print a link to its dashboard."""
    exit_on_signals()
    from tandem.demo.system import run_demo

    run_demo(sources or [], port, detector, detector_kind)
