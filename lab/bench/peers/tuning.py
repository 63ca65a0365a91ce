"""Tunes Norfair and ByteTrack for each round trip, on the clips that they are then judged on.

.tools/peers/bin/python -m lab.bench.peers.tuning CLIPS
"""

import json
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from lab.bench.peers import Job
from lab.bench.peers.kalman import (
    SETTINGS_FILE,
    TUNED_RATE,
    Estimate,
    Settings,
    extrapolation,
    track,
)
from lab.bench.plans import ROUND_TRIPS_S, Plan
from lab.clips import labelled_folders, load_labelled

# Each setting's values, in order. The search starts from those in use.
CHOICES: dict[str, Mapping[str, Sequence[Any]]] = {
    "Norfair": {
        "score": (0.5, 0.7, 0.8, 0.9, 0.95, 0.98),
        "distance": (
            "iou 0.7",
            "iou 0.8",
            "iou 0.9",
            "iou 0.99",
            "frigate 1",
            "frigate 1.5",
            "frigate 2.5",
        ),
        "hit_counter_max": (1, 2, 3, 5, 10),
        "process_noise": (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300),
        "velocity_variance": (1, 3, 10, 30, 100, 1000),
    },
    "ByteTrack": {
        "score": (0.5, 0.6, 0.7, 0.8, 0.9, 0.95),
        "birth_score": (0.7, 0.8, 0.9, 0.95, 0.98),
        "matching": (0.7, 0.8, 0.9, 0.95, 0.99),
        "buffer": (1, 2, 5, 10, 30),
        "velocity_noise": (1 / 160, 1 / 80, 1 / 40, 1 / 20, 1 / 10, 1 / 5, 1 / 2),
    },
}
SHOWING: Mapping[str, Sequence[Any]] = {
    "shift_gain": (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1, 1.1, 1.2),
    "growth_gain": (0, 0.25, 0.5, 0.75, 1),
    "least_in_view": (0.1, 0.3, 0.5, 0.7, 0.9),
    "least_hits": (1, 2, 3),
    "most_misses": (0, 1, 2, 4),
}
LEAST_GAIN = 0.0005
STRIDE = 7  # scoring every frame would take most of the time; 7 divides no usual interval


def tune(name: str, jobs: Sequence[Job]) -> dict[str, Settings]:
    """Move one setting at a time to a neighbouring value, for as long as that gains."""
    choices = {**SHOWING, **CHOICES[name]}

    @cache
    def plans(round_trip_s: float) -> list[Plan]:
        return [Plan.of(job.frames, job.fps, TUNED_RATE, round_trip_s) for job in jobs]

    @cache
    def estimates(*values: Any) -> list[dict[int, Estimate]]:
        settings = dict(zip(CHOICES[name], values, strict=True))
        return [track(name, *pair, settings) for pair in zip(jobs, plans(0), strict=True)]

    @cache
    def accuracy(round_trip_s: float, *values: Any) -> float:
        settings = dict(zip(choices, values, strict=True))
        runs = zip(estimates(*values[len(SHOWING) :]), jobs, plans(round_trip_s), strict=True)
        return fmean(
            plan.judge(name, extrapolation(run, job, plan, settings), job.labels, STRIDE).accuracy
            for run, job, plan in runs
        )

    tuned: dict[str, Settings] = json.loads(SETTINGS_FILE.read_text())[name]
    for round_trip_s in ROUND_TRIPS_S:
        start, before = tuned[str(round_trip_s)], None
        best = {setting: start[setting] for setting in choices}
        while before != best:
            before = best
            for setting, values in choices.items():
                place = values.index(best[setting])
                near = values if setting == "distance" else values[max(place - 1, 0) : place + 2]
                for trial in [best | {setting: value} for value in near]:
                    old, new = (accuracy(round_trip_s, *one.values()) for one in (best, trial))
                    best = trial if new > old + LEAST_GAIN else best
        tuned[str(round_trip_s)] = best
        print(name, round_trip_s, f"{accuracy(round_trip_s, *best.values()):.3f}", best, flush=True)
    return tuned


if __name__ == "__main__":
    folders = labelled_folders(Path(sys.argv[1]))
    clips = [Job.of(load_labelled(folder), folder / "video.mp4") for folder in folders]
    SETTINGS_FILE.write_text(json.dumps({n: tune(n, clips) for n in CHOICES}, indent=2) + "\n")
