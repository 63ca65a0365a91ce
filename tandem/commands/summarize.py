"""`tandem summarize`, and `tandem fastforward` to evaluate it and train its controller."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from common.errors import TandemError
from tandem.options import Classes, DetectorKind, DetectorName, checked_controls

if TYPE_CHECKING:
    from lab.fastforward.scenes import Scene

app = typer.Typer()
fastforward = typer.Typer(
    help="Evaluate summaries and train their controller.", no_args_is_help=True
)
app.add_typer(fastforward, name="fastforward")

Videos = Annotated[list[Path], typer.Argument(help="Views of one scene that start together.")]
AgentFile = Annotated[Path | None, typer.Option(help="From `tandem train`. Default: shipped.")]
Embedding = Annotated[str, typer.Option(help="resnet18 or an ONNX file, where one is needed.")]
Intervals = Annotated[Path | None, typer.Option(help="A CSV of what matters. Default: detect it.")]
Crops = Annotated[int, typer.Option(min=1, max=8, help="Cut each video into overlapping views.")]


@app.command()
def summarize(
    videos: Videos,
    out: Annotated[Path, typer.Option(help="The folder for the video, page and report.")],
    coordination: Annotated[
        Literal["none", "mffnet", "mffnet-dqn", "dmvf"],
        typer.Option(help="Choose none if the views do not overlap."),
    ] = "mffnet",
    length: Annotated[
        float | None, typer.Option(help="At most this many seconds. Default: a third of the scene.")
    ] = None,
    rest: Annotated[
        float | None,
        typer.Option(
            help="Seconds between a view's looks while nothing happens. Default: 1.5 to 4."
        ),
    ] = None,
    agent: AgentFile = None,
    embedding: Embedding = "resnet18",
    controller: Annotated[Path | None, typer.Option(help="A network for mffnet-dqn.")] = None,
) -> None:
    """Fast-forward through recordings, and write a short video of what happened in them."""
    from appliance.fastforward.agent import load_agent
    from common.pacing import Coordination
    from common.progress import progress_bars
    from edge.fastforward.learned import make_controller
    from edge.fastforward.storyboard import PAGE
    from edge.fastforward.summary import elapsed
    from lab.fastforward.group import Setup
    from lab.fastforward.summarize import summarize

    for name, seconds in (("--length", length), ("--rest", rest)):
        if seconds is not None and not 0.01 <= seconds <= 1e6:
            raise TandemError(f"{name} must be from 0.01 to 1000000 seconds, not {seconds:g}")
    if controller and coordination != "mffnet-dqn":
        raise TandemError("--controller needs --coordination mffnet-dqn")
    with progress_bars() as progress:
        report = summarize(
            videos,
            out,
            load_agent(agent, embedding),
            Setup(Coordination(coordination), rest),
            controller=make_controller(Coordination(coordination), controller),
            length_s=length,
            progress=progress,
        )
    looked = sum(len(view["processed"]) for view in report["views"])
    frames = sum(view["frames"] for view in report["views"])
    found = f"became {elapsed(report['summary_s'])}" if report["cards"] else "held nothing to show"
    typer.echo(
        f"{elapsed(report['duration_s'])} {found}, from {looked / frames:.1%} of the frames. "
        f"Open {out / PAGE}"
    )


def _constructed(scene: "Scene", count: int, seed: int) -> "list[Scene]":
    import numpy as np

    from lab.fastforward.scenes import construct_sparse

    rng = np.random.default_rng(seed)
    scenes = [made for _ in range(count) if (made := construct_sparse(scene, 8, rng))]
    if len(scenes) < count:
        raise TandemError("--sparse needs an event of 5 s, and 2 s in which every view is empty")
    return scenes or [scene]


@fastforward.command()
def evaluate(
    videos: Videos,
    sparse: Annotated[
        int, typer.Option(min=0, max=100, help="Construct this many quiet scenes of 8 events.")
    ] = 0,
    crops: Crops = 1,
    intervals: Intervals = None,
    classes: Classes = None,
    detector: DetectorName = "detr",
    detector_kind: DetectorKind = None,
    agent: AgentFile = None,
    embedding: Embedding = "resnet18",
    clustering: Annotated[bool, typer.Option(help="The baselines that embed every frame.")] = True,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    out: Annotated[Path | None, typer.Option(help="Also write the figures here, as JSON.")] = None,
) -> None:
    """Compare the coordination methods with each other, with baselines, and under faults."""
    from dataclasses import replace

    from appliance.fastforward.agent import load_agent
    from common.progress import progress_bars
    from lab.fastforward import evaluation, report
    from lab.fastforward.scenes import load_scene, stored_embedding
    from models.embedding import load_embedding

    loaded = load_agent(agent, embedding)
    with progress_bars() as progress:
        scene = load_scene(
            videos,
            intervals=intervals,
            classes=checked_controls(classes=classes).classes,
            detector=detector,
            detector_kind=detector_kind,
            embedding=load_embedding(embedding) if clustering or loaded.embed else None,
            crops=crops,
            progress=progress,
        )
        scenes = _constructed(scene, sparse, seed)
        loaded = replace(loaded, embed=stored_embedding) if loaded.embed else loaded
        progress("Evaluating", 0)
        rows = list(evaluation.evaluate(scenes, loaded, clustering=clustering))
        curve = evaluation.independent_curve(scenes, loaded)
        progress("Evaluating", 1)
    typer.echo(report.markdown(rows, curve))
    if clustering and not evaluation.has_scikit_learn():
        typer.echo("Online k-means and spectral clustering are left out: they need scikit-learn,")
        typer.echo("which comes with the extra named baselines.")
    if out:
        out.write_text(report.as_json(rows, curve), "utf-8")


@fastforward.command()
def train_controller(
    videos: Videos,
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")],
    crops: Crops = 1,
    intervals: Intervals = None,
    classes: Classes = None,
    detector: DetectorName = "detr",
    detector_kind: DetectorKind = None,
    choices: Annotated[
        int, typer.Option(min=100, max=10**7, help="How many to learn from.")
    ] = 4000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train the controller of mffnet-dqn. With --crops, each video is a scene of its own."""
    from appliance.fastforward.agent import load_agent
    from common.progress import progress_bars
    from lab.fastforward import controller_training
    from lab.fastforward.scenes import load_scene
    from lab.fastforward.training import check_out

    check_out(out, videos)
    with progress_bars() as progress:
        scene = load_scene(
            videos,
            intervals=intervals,
            classes=checked_controls(classes=classes).classes,
            detector=detector,
            detector_kind=detector_kind,
            crops=crops,
            progress=progress,
        )
        views = list(scene.items())
        size = crops if crops > 1 else len(views)
        scenes = [dict(views[first : first + size]) for first in range(0, len(views), size)]
        controller_training.train_controller(
            scenes, load_agent(), out, choices=choices, seed=seed, progress=progress
        )
    typer.echo(f"wrote {out}; use it with --coordination mffnet-dqn --controller {out}")


@fastforward.command()
def speed(videos: Videos, agent: AgentFile = None, embedding: Embedding = "resnet18") -> None:
    """Time a summary, and then decoding and embedding every frame."""
    from appliance.fastforward.agent import load_agent
    from lab.fastforward.timing import compare
    from models.embedding import load_embedding

    summary, rival = compare(videos, load_agent(agent, embedding), load_embedding(embedding))
    for name, each in (("Summary", summary), ("Every frame", rival)):
        typer.echo(f"{name}: {each.wall_s:.1f} s, and {each.cpu_s:.1f} s of CPU time")
    typer.echo(
        f"Ratio: {summary.wall_s / rival.wall_s:.2f}, "
        f"and {summary.cpu_s / rival.cpu_s:.2f} of CPU time"
    )
