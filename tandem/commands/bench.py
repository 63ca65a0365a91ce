"""`tandem bench`: what this machine carries, and Tandem beside other trackers."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from common.folders import cache_folder
from tandem.options import DetectorKind

if TYPE_CHECKING:
    from lab.clips import Clip

app = typer.Typer()


@app.command()
def bench(
    clips: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Folders of video.mp4, gt.txt and det.txt, or videos, which the detector labels."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the comparison.")] = Path("comparison"),
    video: Annotated[
        Path | None, typer.Option(help="Time the camera on this recording, with the detector.")
    ] = None,
    seconds: Annotated[
        int, typer.Option(min=1, max=3600, help="How long to time the camera.")
    ] = 20,
    detector: Annotated[
        str | None,
        typer.Option(help="detr, faster-rcnn or an ONNX file. Default: detr, if it is here."),
    ] = None,
    kind: DetectorKind = None,
) -> None:
    """Say how many cameras this machine can carry. With clips, also compare trackers on them."""
    import cv2

    from appliance.sources import read_recording
    from lab.clips import labelled_folders
    from models.detectors import load_detector
    from tandem import machine

    paths = [
        each
        for path in clips or []
        for each in ([path] if path.is_file() else labelled_folders(path))
    ]
    if video:
        read_recording(video)  # a bad file should not wait for its turn
    if paths:
        out.mkdir(parents=True, exist_ok=True)
    here = detector or video or any(cache_folder("models").glob("detr-*.onnx"))
    loaded = load_detector(detector or "detr", kind=kind) if here else None
    cv2.setNumThreads(1)
    for line in machine.describe(loaded, video, seconds):
        typer.echo(line)
    if paths:
        _compare(_load(paths, detector or "detr", kind), len(paths), out)


def _load(paths: list[Path], detector: str, kind: str | None) -> "Iterator[tuple[Clip, Path]]":
    from lab.clips import load_labelled, load_model_labelled
    from lab.detection_cache import DetectionCache

    for path in paths:
        if path.is_dir():
            yield load_labelled(path), path / "video.mp4"
        else:
            with closing(DetectionCache(path, detector, kind=kind)) as cache:
                yield load_model_labelled(path, cache), path


def _compare(clips: "Iterator[tuple[Clip, Path]]", count: int, out: Path) -> None:
    from lab.bench.comparison import Comparison, report
    from lab.bench.peers import ENVIRONMENT
    from lab.bench.plots import plots

    comparison, peers = Comparison(), ENVIRONMENT.exists()
    if not peers:
        typer.echo("Norfair, ByteTrack, KCF and MedianFlow are left out: run `make peers`.")
    for number, (clip, video) in enumerate(clips, 1):
        typer.echo(f"Comparing on {clip.name}, {number} of {count}", err=True)
        comparison.add(clip, video, peers=peers)
    tables = "\n\n".join(report(comparison)) + "\n"
    typer.echo(f"\n{tables}")
    (out / "tables.md").write_text(tables, "utf-8")
    (out / "results.json").write_text(comparison.as_json(), "utf-8")
    for name, figure in plots(comparison):
        figure.savefig(out / name)
    typer.echo(f"The tables, every result and the plots are in {out}")
