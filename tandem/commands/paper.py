"""`tandem paper`: the experiments of LTED-Ada, rerun on a labelled clip."""

from pathlib import Path
from typing import Annotated

import typer

from common.errors import TandemError

app = typer.Typer()


@app.command()
def paper(
    folder: Annotated[Path, typer.Argument(help="A folder with video.mp4, gt.txt and det.txt.")],
    out: Annotated[Path, typer.Option(help="The HTML report to write.")],
    seeds: Annotated[int, typer.Option(min=1, max=50, help="How often to repeat it all.")] = 5,
    episodes: Annotated[
        int, typer.Option(min=1, max=10_000, help="Passes over the clip in each training.")
    ] = 250,
) -> None:
    """Rerun the experiments of the LTED-Ada paper, and judge its claims."""
    from common.files import replacing
    from lab.paper.claims import judge
    from lab.paper.clip import FILES, read_clip
    from lab.paper.experiments import run_experiments
    from lab.paper.report import render

    if out.resolve() in {(folder / name).resolve() for name in FILES}:
        raise TandemError(f"{out} is part of the clip, and would be overwritten")
    clip = read_clip(folder)
    with replacing(out) as file:  # opened first, so that a bad path does not waste the training
        trials = run_experiments(clip, seeds, episodes)
        file.write_text(render(clip, trials), encoding="utf-8")
    verdicts = [verdict.reproduced for verdict in judge(trials)]
    typer.echo(f"{sum(verdicts)} of {len(verdicts)} claims reproduced: see {out}", err=True)
