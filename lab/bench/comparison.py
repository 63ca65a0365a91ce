"""Every method on every clip, and the tables that sum it up."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from lab.bench import tracking
from lab.bench.peers import Job, run_peers
from lab.bench.plans import ROUND_TRIPS_S, USUAL_RATE, USUAL_ROUND_TRIP_S, Result
from lab.bench.tracking import CEILING, HOLD, OURS, PAPER, POLICY
from lab.bench.uplink import Weights, weigh
from lab.clips import Clip
from lab.detection_cache import fingerprint
from lab.markdown import table


class Point(NamedTuple):
    """One method at one setting, over all the clips."""

    mean: Result
    accuracies: list[float]
    uplink_bytes_per_s: float


@dataclass
class Comparison:
    clips: list[tuple[str, Weights]] = field(default_factory=list)
    results: defaultdict[tuple[str, float, float | str], list[Result]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, clip: Clip, video: Path, *, peers: bool) -> None:
        theirs = run_peers(Job.of(clip, video), fingerprint(video)) if peers else []
        for result in [*tracking.compare(clip), *theirs]:
            self.results[result.method, result.round_trip_s, result.setting].append(result)
        self.clips.append((clip.name, weigh(video)))

    @property
    def h264_bytes_per_s(self) -> float:
        return fmean(weights.h264_bytes_per_s for _, weights in self.clips)

    def point(self, method: str, round_trip_s: float, setting: float | str) -> Point:
        results = self.results[method, round_trip_s, setting]
        columns = list(zip(*results, strict=True))[3:]
        means = [None if None in column else fmean(column) for column in columns]
        uplinks = (
            result.keyframes_per_s * weights.keyframe_bytes
            for result, (_, weights) in zip(results, self.clips, strict=True)
        )
        mean = Result._make([method, round_trip_s, setting, *means])
        return Point(mean, [result.accuracy for result in results], fmean(uplinks))

    def curves(self, round_trip_s: float) -> dict[str, list[Point]]:
        """Each method's points, from the fewest keyframes to the most."""
        curves = defaultdict(list)
        points = [self.point(*key) for key in self.results if key[1] == round_trip_s]
        for point in sorted(points, key=lambda point: point.mean.keyframes_per_s):
            curves[point.mean.method].append(point)
        return curves

    def as_json(self) -> str:
        clips = [
            {"name": name, **weights._asdict()}
            | {"results": [results[index]._asdict() for results in self.results.values()]}
            for index, (name, weights) in enumerate(self.clips)
        ]
        return json.dumps(clips, indent=1) + "\n"


def report(comparison: Comparison) -> Iterator[str]:
    """Headings, tables and paragraphs, in Markdown."""
    for round_trip_s in ROUND_TRIPS_S:
        yield from _accuracy(comparison, round_trip_s)
    ours, paper = (
        comparison.point(method, USUAL_ROUND_TRIP_S, USUAL_RATE).mean for method in (OURS, PAPER)
    )
    if paper.tracking_ms and ours.tracking_ms:
        speedup = paper.tracking_ms / ours.tracking_ms
        yield "## Tracking time"
        yield f"Tandem tracks {speedup:.1f} times as fast as the paper's plain Lucas-Kanade."
    lines = [["Clip", "One keyframe a second", "H.264, CRF 23", "Share"]]
    mean = Weights(*map(fmean, zip(*(weights for _, weights in comparison.clips), strict=True)))
    for name, (keyframe, stream) in [*comparison.clips, ("Mean", mean)]:
        sizes = f"{keyframe / 1000:.0f}", f"{stream / 1000:.0f}"
        lines.append([name, *sizes, f"{keyframe / stream:.2f}"])
    yield "## Uplink, in kB a second"
    yield table(lines)


def _accuracy(comparison: Comparison, round_trip_s: float) -> Iterator[str]:
    curves = comparison.curves(round_trip_s)
    fixed, presets = curves.pop(OURS), curves.pop(POLICY)
    bests = [max(curve, key=_accuracy_of) for curve in curves.values()]
    rows = [
        comparison.point(CEILING, 0, "all"),
        *(comparison.point(method, round_trip_s, USUAL_RATE) for method in (HOLD, PAPER)),
        *sorted((point for point in bests if point.mean.method != HOLD), key=_accuracy_of),
        *fixed,
        *presets,
    ]
    names = [name for name, _ in comparison.clips]
    lines = [["Method", "Keyframes/s", *names, "Mean", "mIoU", "ms", "99% ms"]]
    for point in rows:
        mean, best = point.mean, any(point is each for each in bests)
        note = f": {mean.setting}" if mean.method == POLICY else ", best rate" * best
        scores = (f"{value:.3f}" for value in (*point.accuracies, mean.accuracy, mean.miou))
        times = (f"{ms:.2f}" if ms else "" for ms in (mean.tracking_ms, mean.slowest_percent_ms))
        lines.append([mean.method + note, f"{mean.keyframes_per_s:.2f}", *scores, *times])
    yield f"## Live accuracy at a round trip of {round_trip_s} s"
    yield table(lines)

    rival = max(bests, key=_accuracy_of).mean
    equal = next((point.mean for point in fixed if point.mean.accuracy >= rival.accuracy), None)
    verdict = f"equals that with {equal.keyframes_per_s:.2f}" if equal else "does not equal that"
    yield (
        f"The best of the others is {rival.method}: {rival.accuracy:.3f} with "
        f"{rival.keyframes_per_s:.2f} keyframes a second. At a fixed rate, Tandem {verdict}."
    )


def _accuracy_of(point: Point) -> float:
    return point.mean.accuracy
