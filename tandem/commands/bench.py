"""`tandem bench`: accuracy and speed beside the baselines."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def bench(
    clips: Annotated[Path, typer.Argument(help="Folders of video.mp4, gt.txt and det.txt.")],
    interval: Annotated[float, typer.Option(min=0.01, help="Seconds between keyframes.")] = 1,
    edge_delay: Annotated[float, typer.Option(min=0, max=60, help="Seconds to an answer.")] = 0.2,
) -> None:
    """Compare live accuracy and tracking time, on one core, with the paper's design."""
    from collections import defaultdict
    from statistics import fmean

    import cv2
    from rich.console import Console
    from rich.markup import escape
    from rich.table import Table

    from common.progress import progress
    from lab.bench.tracking import OURS, PAPER, Result, compare
    from lab.clips import labelled_folders, load_labelled

    cv2.setNumThreads(1)
    folders = labelled_folders(clips)
    results: defaultdict[str, list[Result]] = defaultdict(list)
    for folder in progress(folders, "Comparing"):
        for method, result in compare(load_labelled(folder), interval, edge_delay):
            results[method].append(result)

    names = (escape(folder.resolve().name) for folder in folders)
    table = Table("Method", *names, "Mean", "mIoU", "Keyframes a second", "ms", "99% ms")
    means = {}
    for method, rows in results.items():
        means[method] = [fmean(column) for column in zip(*rows, strict=True)]
        accuracies = [*(row.accuracy for row in rows), *means[method][:2]]
        others = (f"{value:.2f}" if value else "" for value in means[method][2:])
        table.add_row(method, *(f"{value:.3f}" for value in accuracies), *others)
    Console(width=160).print(table)
    speedup = Result(*means[PAPER]).tracking_ms / Result(*means[OURS]).tracking_ms
    typer.echo(f"Tandem tracks {speedup:.1f} times as fast as plain Lucas-Kanade")
