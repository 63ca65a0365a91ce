"""Live accuracy and tracking time, with the same detections, delay and keyframes for all."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from common.boxes import Detections, Floats
from common.controls import Controls
from lab.bench.plain_flow import PlainFlow
from lab.bench.trials import Metronome, run_trial
from lab.clips import Clip
from lab.replay import Delays
from lab.scoring import score

OURS, PAPER = "Tandem, fixed interval", "Plain Lucas-Kanade, waiting (the paper)"


class Result(NamedTuple):
    accuracy: float
    miou: float
    keyframes_per_s: float
    tracking_ms: float = 0
    slowest_percent_ms: float = 0  # the 99th percentile


def compare(clip: Clip, interval_s: float, delay_s: float) -> Iterator[tuple[str, Result]]:
    every_frame = {number: _sure_boxes(clip, number) for number in clip.detections}
    ceiling = score(every_frame, clip.labels)
    yield "Detector on every frame, no delay", Result(ceiling.accuracy, ceiling.miou, clip.fps)
    yield "Hold the last answer", _waiting(clip, interval_s, delay_s, track=False)
    yield PAPER, _waiting(clip, interval_s, delay_s, track=True)
    for name, policy in ((OURS, Metronome(interval_s)), ("Tandem, default policy", None)):
        trial = run_trial(clip, Controls(), policy, Delays.fixed(delay_s))
        yield (
            name,
            Result(
                trial.score.accuracy,
                trial.score.miou,
                trial.tally.keyframes_per_s,
                trial.tally.tracking_ms,
                1000 * float(np.percentile(trial.frame_times_s, 99)),
            ),
        )


def _waiting(clip: Clip, interval_s: float, delay_s: float, *, track: bool) -> Result:
    """The boxes stand still while a keyframe is away. Then the queued frames are tracked."""
    interval, delay = max(1, round(interval_s * clip.fps)), math.ceil(delay_s * clip.fps - 1e-6)
    shown: dict[int, Floats] = {}
    tracker = PlainFlow(clip.frames[0].grey, np.empty((0, 4)))
    times_s = []
    for index, frame in enumerate(clip.frames):
        began_s = time.perf_counter()
        if index >= delay and (index - delay) % interval == 0:
            keyframe, *queued = clip.frames[index - delay : index + 1]
            tracker = PlainFlow(keyframe.grey, _sure_boxes(clip, keyframe.number))
        else:
            queued = [frame] if index % interval > delay else []
        for waiting in queued if track else []:
            tracker.follow(waiting.grey)
        times_s.append(time.perf_counter() - began_s)
        shown[frame.number] = tracker.boxes
    result = score(shown, clip.labels)
    timing = 1000 * float(np.mean(times_s)), 1000 * float(np.percentile(times_s, 99))
    return Result(result.accuracy, result.miou, clip.fps / interval, *(timing if track else ()))


def _sure_boxes(clip: Clip, number: int) -> Floats:
    return clip.detections.get(number, Detections()).sure().boxes
