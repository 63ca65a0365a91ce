"""`tandem detector`: fetch, measure, calibrate and export detectors."""

from pathlib import Path
from typing import Annotated

import typer

from common.errors import TandemError
from tandem.options import DetectorKind, DetectorName

app = typer.Typer()
detector = typer.Typer(help="Fetch, measure, calibrate and export detectors.", no_args_is_help=True)
app.add_typer(detector, name="detector")


@detector.command()
def prepare(name: DetectorName = "detr", kind: DetectorKind = None) -> None:
    """Download and build a detector ahead of its first use, and say where it runs."""
    from models.detectors import load_detector

    loaded = load_detector(name, kind=kind)
    typer.echo(f"{loaded.name} is ready, on {loaded.provider}")


@detector.command()
def bench(
    clips: Annotated[Path, typer.Argument(help="Folders of video.mp4, gt.txt and det.txt.")],
    name: DetectorName = "detr",
    kind: DetectorKind = None,
    frames: Annotated[int, typer.Option(min=1, help="How many frames of each clip.")] = 40,
    threads: Annotated[int | None, typer.Option(min=1, help="Default: every core.")] = None,
) -> None:
    """Compare a detector's speed and accuracy with float32 DETR at its model card's size."""
    from rich.console import Console
    from rich.table import Table

    from lab.bench.detector import Result, compare, load_baseline
    from models.detectors import load_detector

    chosen = load_detector(name, kind=kind, threads=threads)
    baseline, ours = Result(load_baseline(threads)), Result(chosen)
    results = [baseline, ours, Result(chosen, hurried=True)]
    console = Console()
    with console.status("Detecting"):
        compare(results, clips, frames)
    table = Table(chosen.provider, *(each.title for each in results))
    for clip in baseline.scores:
        table.add_row(clip, *(f"{each.scores[clip].accuracy:.3f}" for each in results))
    table.add_row("mean accuracy", *(f"{each.accuracy:.3f}" for each in results))
    table.add_row("median ms a frame", *(f"{each.median_ms:.0f}" for each in results))
    console.print(table)
    typer.echo(
        f"{chosen.name}: {baseline.median_ms / ours.median_ms:.1f} times as fast, "
        f"accuracy {ours.accuracy - baseline.accuracy:+.3f}, on {len(ours.times_ms)} frames"
    )


@detector.command()
def compression(
    clips: Annotated[Path, typer.Argument(help="Folders of video.mp4, gt.txt and det.txt.")],
    name: DetectorName = "detr",
    kind: DetectorKind = None,
) -> None:
    """Measure what shrinking and compressing keyframes costs in live accuracy."""
    from statistics import fmean

    from rich.console import Console
    from rich.table import Table

    from common.progress import progress
    from lab.bench.uplink import compression_loss
    from lab.clips import labelled_folders
    from models.detectors import load_detector

    folders, detect = labelled_folders(clips), load_detector(name, kind=kind).detect
    rows = []
    for folder in progress(folders, "Detecting"):
        whole, sent = compression_loss(folder, detect)
        rows.append((folder.resolve().name, whole, sent))
    rows.append(("Mean", fmean(row[1] for row in rows), fmean(row[2] for row in rows)))
    table = Table("One keyframe a second", "The source's pixels", "As sent", "Change")
    for clip, whole, sent in rows:
        table.add_row(clip, f"{whole:.3f}", f"{sent:.3f}", f"{sent - whole:+.3f}")
    Console(markup=False).print(table)


@detector.command()
def calibrate(
    videos: Annotated[list[Path], typer.Argument(help="Recordings of varied scenes.")],
    frames: Annotated[int, typer.Option(min=1, help="How many frames of each.")] = 1,
) -> None:
    """Replace the INT8 ranges of DETR and the embedding, in this installation."""
    from lab.bench.detector import spread_frames
    from models.building import networks
    from models.detectors.detr import detr_inputs
    from models.embedding import resnet18_inputs
    from models.networks import DETR, RESNET18

    images = [image for video in videos for _, image in spread_frames(video, frames)]
    samples = {DETR: map(detr_inputs, images), RESNET18: map(resnet18_inputs, images)}
    for network, inputs in samples.items():
        typer.echo(f"wrote {networks.calibrate(network.name, network.weights.fetch(), inputs)}")


@detector.command()
def export(
    out: Annotated[Path, typer.Argument(help="The ONNX file to write.")],
    checkpoint: Annotated[
        Path | None, typer.Option(help="Trained weights. Default: torchvision's for COCO.")
    ] = None,
    backbone: Annotated[str, typer.Option(help="resnet18 to resnet152.")] = "resnet50",
    classes: Annotated[
        str | None, typer.Option(help="COCO names of labels 1, 2, ..., unless they are COCO's ids.")
    ] = None,
    short_side: Annotated[int, typer.Option(min=32, help="The size it was trained at.")] = 800,
) -> None:
    """Export a torchvision Faster R-CNN to ONNX. Needs torch and torchvision."""
    from common.classes import class_ids

    if out.exists():
        raise TandemError(f"{out} exists already")
    ids = class_ids(classes.split(",")) if classes else None
    try:
        from models.detectors.export import export_faster_rcnn, load_faster_rcnn
    except ModuleNotFoundError as error:
        raise TandemError(f"exporting needs {error.name}: pip install torch torchvision") from error
    out.write_bytes(export_faster_rcnn(load_faster_rcnn(checkpoint, backbone, short_side), ids))
    typer.echo(f"wrote {out}; use it with --detector {out}")
