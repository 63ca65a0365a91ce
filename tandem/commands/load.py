"""`tandem load`: how many cameras an edge carries."""

from pathlib import Path
from typing import Annotated

import typer

from tandem.options import DetectorKind, DetectorName
from tandem.signals import exit_on_signals

app = typer.Typer()


@app.command()
def load(
    video: Annotated[Path | None, typer.Argument(help="Default: the sample clip.")] = None,
    cameras: Annotated[int, typer.Option(min=1, max=256, help="How many to simulate.")] = 8,
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="How long to measure.")] = 60,
    replay: Annotated[
        bool, typer.Option("--replay", help="Repeat the detector's answers, to time the rest.")
    ] = False,
    detector: DetectorName = "detr",
    kind: DetectorKind = None,
) -> None:
    """Time an edge and its dashboard under cameras that each send a keyframe a second."""
    exit_on_signals()
    import os
    from statistics import fmean

    from rich.console import Console
    from rich.table import Table

    from common.sample import sample_clip
    from lab.bench.load import percentile, simulate
    from tandem.load import open_site, read_footage

    footage = read_footage(video or sample_clip())
    with (
        open_site(detector, kind, footage if replay else None) as site,
        site.timing_requests() as requests_s,
    ):
        trips = simulate(site.edge.broker, cameras, footage, seconds)
        hurried = site.hurried_share()

    round_trips_s = [trip.round_trip_s for trip in trips]
    rows = {
        "Keyframe to answer": round_trips_s,
        "  without decoding and detection": [one.round_trip_s - one.detection_s for one in trips],
        **requests_s,
    }
    table = Table("", "Samples", "Median, ms", "95%, ms", "Longest, ms")
    for title, times_s in rows.items():
        figures = (f"{1000 * percentile(times_s, share):.1f}" for share in (0.5, 0.95, 1))
        table.add_row(title, str(len(times_s)), *figures)
    Console(width=120).print(table)
    typer.echo(
        f"{fmean(time_s <= 1 for time_s in round_trips_s):.1%} of keyframes were answered within "
        f"1 s, and {hurried:.0%} were hurried. "
        f"Their mean size was {fmean(map(len, footage.keyframes)) / 1000:.0f} kB. "
        f"The load average is {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores."
    )
