"""`tandem run` and `tandem score`: one camera over a recording, and how well it did."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from common.errors import TandemError
from tandem.options import Classes, DetectorKind, DetectorName, checked_controls

if TYPE_CHECKING:
    from lab.crossings import Crossings

app = typer.Typer()


@app.command()
def run(
    video: Annotated[Path, typer.Argument(help="A video file, or a folder of images.")],
    out: Annotated[Path | None, typer.Option(help="Write the boxes on show at each frame.")] = None,
    stats: Annotated[Path | None, typer.Option(help="Write counts and timings as JSON.")] = None,
    render: Annotated[Path | None, typer.Option(help="Write an MP4 with the boxes drawn.")] = None,
    line: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X1,Y1,X2,Y2", help="Count at this line, in source pixels. Repeatable."
        ),
    ] = None,
    classes: Classes = None,
    detector: DetectorName = "detr",
    detector_kind: DetectorKind = None,
    detections: Annotated[
        Path | None, typer.Option(help="Replay this det.txt instead of detecting.")
    ] = None,
    edge_delay: Annotated[
        float | None,
        typer.Option(help="Seconds from keyframe to answer. Default: what the detector takes."),
    ] = None,
    blocking: Annotated[
        bool, typer.Option("--blocking", help="Wait for each answer, as the paper's camera does.")
    ] = False,
    alpha: Annotated[float | None, typer.Option(help="The price of a keyframe, 0.1 to 50.")] = None,
    beta: Annotated[float | None, typer.Option(help="The price of queueing, 0.1 to 50.")] = None,
    preset: Annotated[str, typer.Option(help="accurate, balanced or frugal.")] = "balanced",
    policy: Annotated[
        str,
        typer.Option(
            help="ada, detect, track, interval:N, deviation:PIXELS, random:P, parallel, "
            "or an ONNX file from `tandem train`."
        ),
    ] = "ada",
    max_keyframes_per_s: Annotated[float | None, typer.Option(help="A cap on the rate.")] = None,
    max_uplink_kbit_per_s: Annotated[float | None, typer.Option(help="A cap on the data.")] = None,
    fps: Annotated[float | None, typer.Option(help="Replace the recording's frame rate.")] = None,
) -> None:
    """Track a recording on a virtual clock, with the same core as a live camera."""
    from appliance.policies.learned import LearnedPolicy
    from appliance.sources import read_recording
    from common.progress import progress
    from lab import detecting
    from lab.crossings import Crossings, read_lines
    from lab.labels import read_detections
    from lab.run import Outputs, patient_camera, play, record

    if edge_delay is not None and not 0 <= edge_delay <= 3600:
        raise TandemError(f"--edge-delay must be from 0 to 3600 seconds, not {edge_delay:g}")
    trained = Path(policy) if policy.lower().endswith(".onnx") else None
    _refuse_overwriting([video, detections, trained, Path(detector)], [out, stats, render])
    controls = checked_controls(
        preset,
        alpha=alpha,
        beta=beta,
        policy=None if trained else policy,
        classes=classes,
        max_keyframes_per_s=max_keyframes_per_s,
        max_uplink_kbit_per_s=max_uplink_kbit_per_s,
    )
    recording = read_recording(video, fps=fps)
    layout = read_lines(line, next(iter(recording)).size) if line else None
    if detections:
        detect = detecting.from_file(read_detections(detections))
    else:
        from models.detectors import load_detector

        loaded = load_detector(detector, kind=detector_kind)
        typer.echo(f"Detecting with {loaded.name} on {loaded.provider}", err=True)
        detect = detecting.with_detector(loaded.detect)

    learned = LearnedPolicy(trained) if trained else None
    camera = patient_camera(controls, learned, blocking=blocking)
    frames = progress(recording, "Tracking", recording.frame_count)
    events = play(camera, frames, detect, edge_delay)
    crossings = Crossings(camera, layout, detect) if layout else None
    _report(record(events, recording.fps, Outputs(out, stats, render), crossings))
    if crossings:
        _report_counts(crossings)


@app.command()
def score(
    boxes: Annotated[Path, typer.Argument(help="The file that `tandem run --out` wrote.")],
    labels: Annotated[Path, typer.Argument(help="A gt.txt, or the folder that holds it.")],
    ignore: Annotated[
        Path | None, typer.Option(help="Unlabelled regions. Default: ignore.txt beside gt.txt.")
    ] = None,
) -> None:
    """Score boxes against a data set's labels: live accuracy, and the paper's mIoU."""
    from lab import scoring
    from lab.labels import read_boxes, read_labels

    labels = labels / "gt.txt" if labels.is_dir() else labels
    beside = labels.with_name("ignore.txt")
    truth = read_labels(labels, ignore or (beside if beside.exists() else None))
    if not truth.frames:
        raise TandemError(f"{labels} holds no labels")
    result = scoring.score(read_boxes(boxes), truth)
    typer.echo(f"live accuracy {result.accuracy:.3f}\nmIoU          {result.miou:.3f}")


def _refuse_overwriting(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path and path.exists()}
    for path in filter(None, outputs):
        if path.resolve() in taken and not path.is_char_device():
            raise TandemError(f"{path} is named twice, and would be overwritten")
        taken.add(path.resolve())


def _report(stats: dict[str, Any]) -> None:
    typer.echo(
        f"{stats['frames']} frames, {len(stats['keyframes'])} keyframes "
        f"({stats['keyframes_per_s']:.2f} a second, {stats['uplink_bytes'] / 1e6:.1f} MB); "
        f"tracking {stats['tracking_ms']:.2f} ms a frame, "
        f"waiting {stats['waiting_s'] / stats['frames']:.2f} s a frame"
    )


def _report_counts(crossings: "Crossings") -> None:
    for line in crossings.layout.lines:
        typer.echo(f"Line {line.name}")
        for direction in ("forward", "backward"):
            totals = crossings.totals(line.name, direction)
            classes = ", ".join(f"{name} {count}" for name, count in totals.most_common())
            typer.echo(f"  {direction:8} {totals.total():5}  {classes}".rstrip())
    doubts = [minute for minute in crossings.minutes if minute.quality != "good"]
    for cause in dict.fromkeys(minute.cause for minute in doubts):
        spans_s = (minute.until_s - minute.at_s for minute in doubts if minute.cause == cause)
        typer.echo(f"{cause}: the counts of {sum(spans_s):.0f} s may be wrong")
