"""Counts at lines drawn by chance, against the counts that a clip's labels give."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import cv2
import motrics
import numpy as np

from appliance.core import Camera
from appliance.counting.lines import Segment
from appliance.sources.pictures import Picture
from common.boxes import Floats
from common.controls import Controls
from common.errors import TandemError
from common.frames import Frame
from common.layout import Direction, Layout, Line, Point
from common.regions import feet
from lab.crossings import Crossings
from lab.detecting import Detect
from lab.replay import Delays, Feed, Handled, replay

LEAST_CROSSINGS = 20  # with fewer, a single object is over 5%
OVERLOADED = Delays(detection_s=1.5)  # one keyframe at a time, through the edge's queue
DARK_GAIN, DARK_NOISE = 0.15, 3.0

Counts = Counter[tuple[str, Direction]]


@dataclass(frozen=True)
class Result:
    counts: Counts
    keyframes: int
    marks: list[str]  # of its minutes


def labelled_paths(labels: Path, size: tuple[int, int]) -> list[list[Point]]:
    """The way of each labelled object's bottom centre."""
    paths = defaultdict(list)
    # The seventh column of a gt.txt is `consider`.
    for _, (ids, boxes) in sorted(motrics.load_motchallenge(labels, min_confidence=1).items()):
        for identity, (x, y) in zip(ids, feet(np.clip(boxes, 0, size * 2)).tolist(), strict=True):
            paths[identity].append((x, y))
    return list(paths.values())


def true_counts(paths: Iterable[list[Point]], layout: Layout, size: tuple[int, int]) -> Counts:
    """Passages that undo each other within half a dozen frames are jitter in the labels."""
    counts = Counts()
    segments = {line.name: Segment.of(line, size) for line in layout.lines}
    for path in paths:
        for name, segment in segments.items():
            kept: list[tuple[int, Direction]] = []
            for index, move in enumerate(pairwise(map(segment.place, path))):
                if not (direction := segment.passage(*move)):
                    continue
                if kept and kept[-1][1] != direction and index - kept[-1][0] <= 6:
                    kept.pop()
                else:
                    kept.append((index, direction))
            counts.update((name, direction) for _, direction in kept)
    return counts


def drawn_by_chance(
    paths: list[list[Point]], ignored: Floats, size: tuple[int, int], lines: int, seed: int
) -> Layout:
    """Lines from side to side of the picture, across the traffic and clear of `ignored` regions.

    They depend on the labels and the seed alone.
    """
    dice, chosen = random.Random(seed), list[Line]()
    for _ in range(100 * lines):
        one, other = dice.uniform(0.15, 0.85), dice.uniform(-0.1, 0.1)
        ends = [(0.0, one - other), (1.0, one + other)]
        start, end = ends if dice.random() < 0.6 else [(y, x) for x, y in ends]
        points = np.linspace(start, end, 200)[:, None] * size
        if ((points >= ignored[:, :2]) & (points <= ignored[:, 2:])).all(2).any():
            continue
        name = ",".join(f"{side:.0f}" for side in (*points[0, 0], *points[-1, 0]))
        line = Line(name=name, start=start, end=end)
        counts = true_counts(paths, Layout(lines=(line,)), size)
        if max(counts.values(), default=0) >= LEAST_CROSSINGS:
            chosen.append(line)
        if len(chosen) == lines:
            return Layout(lines=tuple(chosen))
    raise TandemError(
        f"too few lines have {LEAST_CROSSINGS} labelled crossings; name some with --line"
    )


def count(frames: Iterable[Frame], detect: Detect, delays: Delays, layout: Layout) -> Result:
    camera = Camera(Controls())
    crossings = Crossings(camera, layout, detect)
    events = crossings.watch(replay([Feed(camera, frames, detect)], delays))
    keyframes = sum(isinstance(event, Handled) and event.step.keyframe for event in events)
    counts = Counts((row["line"], row["direction"]) for row in crossings.rows())
    marks = (": ".join(filter(None, (each.quality, each.cause))) for each in crossings.minutes)
    return Result(counts, keyframes, list(dict.fromkeys(marks)))


def errors(counts: Counts, truth: Mapping[tuple[str, Direction], int]) -> list[float]:
    """As shares of the truth, for each line and direction with enough crossings to tell."""
    return [counts[key] / true - 1 for key, true in truth.items() if true >= LEAST_CROSSINGS]


def darkened(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Dimmed, with a sensor's noise. It lacks a real night's glare and blur."""
    cv2.setRNGSeed(0)
    for frame in frames:
        colour = frame.colour()
        noise = cv2.randn(np.empty(colour.shape, np.int16), np.zeros(3), np.full(3, DARK_NOISE))
        dark = cv2.addWeighted(colour, DARK_GAIN, noise, 1, 0, dtype=cv2.CV_8U)
        picture = Picture.from_bgr(np.asarray(dark, np.uint8))
        yield replace(frame, grey=picture.grey, colour=picture.colour)
