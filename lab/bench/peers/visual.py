"""OpenCV's KCF and MedianFlow, one tracker to a box, restarted by each answer.

Like Tandem they never wait: a late answer is followed through the frames since its keyframe.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from appliance.sources import read_recording
from common.boxes import Floats, Image, areas
from common.pictures import resize
from lab.bench.peers import Job
from lab.bench.plans import ROUND_TRIPS_S, Plan, Result, judge_follower

RATES = (1, 2.5, 5)
# Each keyframe that is away is one more pass over the frames, at 10 ms or more for each.
MOST_AWAY = 1.5
# These two are the best for Norfair and ByteTrack as well.
LEAST_SCORE, LEAST_IN_VIEW = 0.9, 0.7
_LEAST_SIDE_PX = 4
_CONTRIB: Any = cv2  # the main wheel has neither tracker


def kcf(picture: Image, box: Floats) -> Any:
    parameters = _CONTRIB.TrackerKCF_Params()
    parameters.detect_thresh = 0.2  # at its default of 0.5 it gives up too soon
    tracker = _CONTRIB.TrackerKCF_create(parameters)
    tracker.init(picture, np.maximum(box.round(), (0, 0, 2, 2)).astype(int).tolist())
    return tracker


def median_flow(picture: Image, box: Floats) -> Any:
    tracker = _CONTRIB.legacy.TrackerMedianFlow_create()
    tracker.init(picture, box.tolist())
    return tracker


Start = Callable[[Image, Floats], Any]  # the box is left, top, width and height


class Window:
    """One tracker, which sees the surroundings of its box, shrunk so that large boxes are cheap."""

    def __init__(self, start: Start, picture: Image, box: Floats, side_px: float) -> None:
        self.box = box
        self._start, self._side_px = start, side_px
        self._centre(picture)

    def follow(self, picture: Image) -> None:
        """A box that is lost stays where it was."""
        found, (left, top, width, height) = self._tracker.update(self._view(picture))
        if found:
            corners = np.array([[left, top], [left + width, top + height]])
            self.box = (corners / self._scale + self._origin).ravel()
            inside = (self.box[:2] >= 0).all() and (self.box[2:] <= picture.shape[1::-1]).all()
            far = np.abs(self.box - self._first).max() > self._margin / 2
            if inside and far and (self.box[2:] - self.box[:2]).min() >= _LEAST_SIDE_PX:
                self._centre(picture)

    def _centre(self, picture: Image) -> None:
        box = self._first = self.box
        sides, limits = box[2:] - box[:2], picture.shape[1::-1] * 2
        margin = self._margin = 2 * np.sqrt(sides.prod())
        self._area = (box + np.repeat([-margin, margin], 2)).clip(0, limits).astype(int)
        self._origin, extent = self._area[:2], self._area[2:] - self._area[:2]
        size = np.maximum(extent * min(2 * self._side_px / margin, 1), 1).astype(int)
        self._size, self._scale = tuple(size.tolist()), size / extent
        within = np.concatenate([(box[:2] - self._origin) * self._scale, sides * self._scale])
        self._tracker = self._start(self._view(picture), within)

    def _view(self, picture: Image) -> Image:
        left, top, right, bottom = self._area
        return resize(picture[top:bottom, left:right], self._size)


class Windows:
    def __init__(self, start: Start, side_px: float, job: Job, index: int, picture: Image) -> None:
        self._limits, found = job.size * 2, job.found(index)
        self.boxes = found.boxes[found.scores > LEAST_SCORE].clip(0, self._limits)
        self.boxes = self.boxes[(self.boxes[:, 2:] - self.boxes[:, :2]).min(1) >= _LEAST_SIDE_PX]
        self._windows = [Window(start, picture, box, side_px) for box in self.boxes]

    def follow(self, picture: Image) -> None:
        for window in self._windows:
            window.follow(picture)
        boxes = np.array([window.box for window in self._windows]).reshape(-1, 4)
        inside = boxes.clip(0, self._limits)
        self.boxes = inside[areas(inside) > LEAST_IN_VIEW * areas(boxes)]


def compare(job: Job) -> Iterator[Result]:
    plans = [
        Plan.of(job.frames, job.fps, rate, round_trip_s)
        for round_trip_s in ROUND_TRIPS_S
        for rate in RATES
        if rate * round_trip_s <= MOST_AWAY
    ]
    recording = read_recording(job.video)
    for name, tracker, side_px, pictures in (
        ("KCF", kcf, 20, (frame.colour() for frame in recording)),
        ("MedianFlow", median_flow, 100, (frame.grey for frame in recording)),
    ):
        start = partial(Windows, tracker, side_px, job)
        yield from judge_follower(name, start, pictures, plans, job.labels)
