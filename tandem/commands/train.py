"""`tandem train`: an agent for your own scenes, learnt without labels."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from common.errors import TandemError
from tandem.options import Classes, DetectorKind, DetectorName, checked_controls

app = typer.Typer()


@app.command()
def train(
    videos: Annotated[list[Path], typer.Argument(help="Recordings of your scenes.")],
    agent: Annotated[
        Literal["policy", "pace"],
        typer.Option(help="policy picks keyframes; pace picks frames for summaries."),
    ] = "policy",
    out: Annotated[Path | None, typer.Option(help="Default: policy.onnx or pace.onnx.")] = None,
    classes: Classes = None,
    detector: DetectorName = "detr",
    detector_kind: DetectorKind = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start from nothing, not from the shipped agent.")
    ] = False,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="How much the policy practises.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    intervals: Annotated[
        Path | None, typer.Option(help="For pace: a CSV of what is important.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="For pace: paper, for its reward and strides.")
    ] = None,
    embedding: Annotated[
        str | None, typer.Option(help="For pace: resnet18 or an ONNX file.")
    ] = None,
) -> None:
    """Train an agent on the detector's own output. Run it again to resume after an interruption."""
    out = out or Path(f"{agent}.onnx")
    if out.suffix.lower() != ".onnx" or out.resolve() == Path(detector).resolve():
        raise TandemError(f"--out must be an .onnx file other than the detector, not {out}")
    controls = checked_controls(classes=classes)
    if agent == "pace":
        if episodes:
            raise TandemError("--episodes goes with --agent policy")

        from appliance.fastforward.agent import DEFAULT
        from common.progress import progress_bars
        from lab.fastforward.training import train_pace_agent

        with progress_bars() as show:
            trained = train_pace_agent(
                videos,
                out,
                intervals=intervals,
                classes=controls.classes,
                preset=preset or DEFAULT.name,
                detector=detector,
                detector_kind=detector_kind,
                embedding=embedding,
                from_scratch=fresh,
                seed=seed,
                progress=show,
            )
        typer.echo(trained)
        return
    if intervals or preset or embedding:
        raise TandemError("--intervals, --preset and --embedding go with --agent pace")

    from lab.training.fitting import Recipe
    from lab.training.session import train_policy

    recipe = Recipe(episodes=episodes or Recipe.episodes, seed=seed)
    train_policy(videos, out, controls, recipe, detector=detector, kind=detector_kind, fresh=fresh)
    typer.echo(f"wrote {out}; try it with tandem run VIDEO --policy {out}")
