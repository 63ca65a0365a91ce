"""`tandem counting bench`: counts and identities beside the labels."""

from pathlib import Path
from typing import Annotated

import typer

from tandem.options import DetectorKind, DetectorName

app = typer.Typer()
counting = typer.Typer(help="Measure the counting at lines.", no_args_is_help=True)
app.add_typer(counting, name="counting")


@counting.command()
def bench(
    clips: Annotated[Path, typer.Argument(help="Folders of video.mp4, gt.txt and det.txt.")],
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="X1,Y1,X2,Y2", help="Count here, not at lines drawn by chance."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Draws other lines.")] = 0,
    detect: Annotated[bool, typer.Option(help="Also count with the detector itself.")] = True,
    detector: DetectorName = "detr",
    detector_kind: DetectorKind = None,
) -> None:
    """Count on the clip with the most objects, and score identities on every clip."""
    from importlib.util import find_spec

    from common.errors import TandemError

    if not find_spec("motrics"):
        raise TandemError("this needs motrics: install tandem-vision[baselines]")

    from rich.console import Console

    from lab.bench.counting_report import counts_table, identities_table
    from lab.clips import labelled_folders
    from lab.detecting import with_detector
    from models.detectors import load_detector

    folders, console = labelled_folders(clips), Console(width=120, markup=False)
    real = with_detector(load_detector(detector, kind=detector_kind).detect) if detect else None
    console.print(counts_table(folders, line or [], seed, real))
    console.print(identities_table(folders))
