"""The tables of `tandem counting bench`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import motrics
from rich.table import Table

from appliance.sources import read_recording
from common.layout import Layout
from common.progress import progress
from lab.bench import counting
from lab.bench.identities import score_identities
from lab.clips import labels_in
from lab.crossings import read_lines
from lab.detecting import Detect, from_file
from lab.labels import read_detections
from lab.replay import Delays

DELAY_S = 0.2
LINES = 10
TOLERANCE = 0.05


def counts_table(
    folders: Sequence[Path], lines: Sequence[str], seed: int, detector: Detect | None
) -> Table:
    folder = max(folders, key=_objects)
    size = next(iter(read_recording(folder / "video.mp4"))).size
    paths = counting.labelled_paths(folder / "gt.txt", size)
    if lines:
        layout = read_lines(lines, size)
    else:
        layout = counting.drawn_by_chance(paths, labels_in(folder).ignored, size, LINES, seed)
    truth = counting.true_counts(paths, layout, size)
    results = dict(_trials(folder, layout, detector))

    table = Table("Line", "Direction", "Labels", *results, title=folder.resolve().name)
    for key in sorted(set(truth).union(*(result.counts for result in results.values()))):
        table.add_row(*key, str(truth[key]), *(str(each.counts[key]) for each in results.values()))
    table.add_section()
    errors = [counting.errors(result.counts, truth) for result in results.values()]
    summary = {
        f"Within {TOLERANCE:.0%}": [
            f"{sum(abs(error) <= TOLERANCE + 1e-9 for error in each)} of {len(each)}"
            for each in errors
        ],
        "Mean error": [f"{fmean(map(abs, each)):.1%}" if each else "" for each in errors],
        "Worst error": [f"{max(each, key=abs):+.1%}" if each else "" for each in errors],
        "Keyframes": [str(result.keyframes) for result in results.values()],
        "Mark": ["; ".join(result.marks) for result in results.values()],
    }
    for name, cells in summary.items():
        table.add_row(name, "", "", *cells)
    table.caption = f"Errors are of rows with {counting.LEAST_CROSSINGS} labelled crossings or more"
    return table


def identities_table(folders: Sequence[Path]) -> Table:
    table = Table("Clip", "IDF1", "HOTA", "Switches")
    for folder in progress(folders, "Scoring identities"):
        idf1, hota, switches = score_identities(folder, DELAY_S)
        table.add_row(folder.resolve().name, f"{idf1:.3f}", f"{hota:.3f}", str(switches))
    return table


def _objects(folder: Path) -> int:
    frames = motrics.load_motchallenge(folder / "gt.txt", min_confidence=1)
    return len({identity for ids, _ in frames.values() for identity in ids})


def _trials(
    folder: Path, layout: Layout, detector: Detect | None
) -> Iterator[tuple[str, counting.Result]]:
    recording, prompt = read_recording(folder / "video.mp4"), Delays.fixed(DELAY_S)
    replayed = from_file(read_detections(folder / "det.txt"), weigh=False)
    trials = [("det.txt", iter(recording), replayed, prompt)]
    if detector:
        trials += [
            ("Detector", iter(recording), detector, prompt),
            ("Darkened", counting.darkened(recording), detector, prompt),
            ("Overloaded", iter(recording), detector, counting.OVERLOADED),
        ]
    for name, frames, detect, delays in trials:
        shown = progress(frames, name, recording.frame_count)
        yield name, counting.count(shown, detect, delays, layout)
