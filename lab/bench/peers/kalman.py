"""Norfair and ByteTrack: Kalman filters that see only detections, extrapolated to the present."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import norfair
import numpy as np
from norfair.distances import VectorizedDistance
from supervision import ByteTrack

from common.boxes import Detections, Floats, areas
from lab.bench.peers import FOLDER, Job
from lab.bench.plans import ROUND_TRIPS_S, Plan, Result

SETTINGS_FILE = FOLDER / "tuned.json"
TUNED_RATE = 5  # detections a second, as in Frigate
RATES = (1, 2.5, TUNED_RATE)
Settings = Mapping[str, Any]


class Estimate(NamedTuple):
    """A tracker's objects, just after an update."""

    boxes: Floats
    velocities: Floats  # of the four edges, from one update to the next
    hits: Floats  # updates from its first detection to its last, both included
    misses: Floats  # updates since then

    @classmethod
    def of(cls, rows: Sequence[Sequence[float]]) -> "Estimate":
        table = np.array(rows, float).reshape(-1, 10)
        return cls(table[:, :4], table[:, 4:8], table[:, 8], table[:, 9])


def run_norfair(answers: Iterable[Detections], settings: Settings) -> Iterator[Estimate]:
    distance, threshold = settings["distance"].split()
    tracker = norfair.Tracker(
        "iou",
        float(threshold),
        hit_counter_max=settings["hit_counter_max"],
        initialization_delay=0,
        filter_factory=norfair.OptimizedKalmanFilterFactory(
            R=4, Q=settings["process_noise"], vel_variance=settings["velocity_variance"]
        ),
    )
    if distance == "frigate":
        tracker.distance_function = VectorizedDistance(_frigate_distance)
    for update, found in enumerate(answers):
        boxes = found.boxes[found.scores > settings["score"]]
        objects = tracker.update([norfair.Detection(b.reshape(2, 2), data=update) for b in boxes])
        rows = []
        for one in objects:
            misses = update - one.last_detection.data
            rows.append((*one.filter.x.ravel(), one.age + 1 - misses, misses))
        yield Estimate.of(rows)


def _frigate_distance(found: Floats, tracked: Floats) -> Floats:
    """Frigate's measure: the foot's shift and the sides' change, both relative to the box."""
    sides = [np.maximum(boxes[:, 2:] - boxes[:, :2], 1) for boxes in (found, tracked)]
    feet = [np.column_stack([boxes[:, ::2].mean(1), boxes[:, 3]]) for boxes in (found, tracked)]
    shift = (feet[0][:, None] - feet[1]) / sides[1]
    change = np.expm1(np.abs(np.log(sides[0][:, None] / sides[1])))
    distances: Floats = np.sqrt((shift**2 + change**2).sum(2))
    return distances


def run_bytetrack(answers: Iterable[Detections], settings: Settings) -> Iterator[Estimate]:
    tracker = ByteTrack(settings["score"], settings["buffer"], settings["matching"])
    tracker.det_thresh = max(settings["birth_score"], settings["score"])
    for model in tracker.kalman_filter, tracker.shared_kalman:
        model._std_weight_velocity = settings["velocity_noise"]
    for found in answers:
        tracker.update_with_tensors(np.column_stack([found.boxes, found.scores]))
        rows = []
        for track in tracker.tracked_tracks + tracker.lost_tracks:
            box, following = _corners(track.mean[:4]), _corners(track.mean[:4] + track.mean[4:])
            hits, misses = track.frame_id - track.start_frame + 1, tracker.frame_id - track.frame_id
            rows.append((*box, *(following - box), hits, misses))
        yield Estimate.of(rows)


def _corners(state: Floats) -> Floats:
    x, y, aspect, height = state
    box: Floats = np.array([x, y, x, y]) + np.array([-aspect, -1, aspect, 1]) * height / 2
    return box


TRACKERS: dict[str, Callable[[Iterable[Detections], Settings], Iterator[Estimate]]] = {
    "Norfair": run_norfair,
    "ByteTrack": run_bytetrack,
}


def track(name: str, job: Job, plan: Plan, settings: Settings) -> dict[int, Estimate]:
    estimates = TRACKERS[name](map(job.found, plan.keyframes), settings)
    return dict(zip(plan.keyframes, estimates, strict=True))


def extrapolation(
    estimates: Mapping[int, Estimate], job: Job, plan: Plan, showing: Settings
) -> Callable[[int, int], Floats]:
    """What neither library does: carry boxes over the delay, and hide doubtful or departed ones."""
    frames_per_update = max(job.fps / plan.rate, 1)

    def boxes(keyframe: int, index: int) -> Floats:
        then, velocities, hits, misses = estimates[keyframe]
        shifts = np.tile(velocities[:, :2] + velocities[:, 2:], 2) / 2
        motion = showing["shift_gain"] * shifts + showing["growth_gain"] * (velocities - shifts)
        now = then + motion * (index - keyframe) / frames_per_update
        now[:, 2:] = np.maximum(now[:, 2:], now[:, :2] + 1)
        inside = now.clip(0, job.size * 2)
        in_view = areas(inside) > showing["least_in_view"] * areas(now)
        believed = (hits >= showing["least_hits"]) & (misses <= showing["most_misses"])
        shown: Floats = inside[in_view & believed & (misses < hits)]
        return shown

    return boxes


def compare(job: Job) -> Iterator[Result]:
    for name, tuned in json.loads(SETTINGS_FILE.read_text()).items():
        for round_trip_s in ROUND_TRIPS_S:
            settings = tuned[str(round_trip_s)]
            for rate in RATES:
                plan = Plan.of(job.frames, job.fps, rate, round_trip_s)
                estimates = track(name, job, plan, settings)
                yield plan.judge(name, extrapolation(estimates, job, plan, settings), job.labels)
