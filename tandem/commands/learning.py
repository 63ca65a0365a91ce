"""`tandem learning bench`: federated beside individual learning."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
learning = typer.Typer(help="Measure federated learning.", no_args_is_help=True)
app.add_typer(learning, name="learning")


class Start(StrEnum):
    SHIPPED = "shipped"
    UNTRAINED = "untrained"


@learning.command()
def bench(
    clips: Annotated[Path, typer.Argument(help="Folders of video.mp4, gt.txt and det.txt.")],
    seeds: Annotated[int, typer.Option(min=2, max=1000)] = 4,
    rounds: Annotated[int, typer.Option(min=1, max=1000)] = 10,
    start: Annotated[
        Start | None, typer.Option(help="The policy that the cameras begin with. Default: each.")
    ] = None,
) -> None:
    """Three cameras learn together and alone, and are then scored at each other's settings."""
    import cv2

    from lab.clips import labelled_folders, load_labelled
    from lab.learning.benchmark import compare, margin

    cv2.setNumThreads(1)
    loaded = [load_labelled(folder) for folder in labelled_folders(clips)]
    for policy in [start] if start else Start:
        typer.echo(f"From the {policy} policy\n{'seed':>4}  before  individual  federated")
        results = []
        for seed in range(seeds):
            results.append(compare(loaded, seed, rounds, untrained=policy is Start.UNTRAINED))
            typer.echo("{:4}  {:6.3f}  {:10.3f}  {:9.3f}".format(seed, *results[-1]))
        for rival in ("individual", "before"):
            gains = [result.federated - getattr(result, rival) for result in results]
            typer.echo(f"federated less {rival}: {margin(gains)}")
