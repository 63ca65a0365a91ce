"""Live accuracy and tracking time of Tandem and of the paper's design, on the same detections."""

from collections.abc import Iterator

import numpy as np

from appliance.uplink import MAX_IN_FLIGHT
from common.boxes import Detections, Floats, Image
from common.controls import PRESETS, Controls
from lab.bench.plain_flow import PlainFlow
from lab.bench.plans import RATES, ROUND_TRIPS_S, Plan, Result, judge_follower
from lab.bench.trials import Metronome, run_trial
from lab.clips import Clip
from lab.replay import Delays

OURS, POLICY = "Tandem, fixed rate", "Tandem, learned policy"
PAPER, HOLD, CEILING = "The paper's design", "Hold the last answer", "Every frame, no delay"


def compare(clip: Clip) -> Iterator[Result]:
    yield from baselines(clip)
    for round_trip_s in ROUND_TRIPS_S:
        rates = [rate for rate in RATES if rate * round_trip_s <= MAX_IN_FLIGHT]
        yield from (run_tandem(clip, round_trip_s, rate) for rate in rates)
        yield from (run_tandem(clip, round_trip_s, preset) for preset in PRESETS)


def run_tandem(clip: Clip, round_trip_s: float, setting: float | str) -> Result:
    """`setting` is a fixed rate of keyframes, or a preset for the learned policy."""
    if isinstance(setting, str):
        alpha, beta = PRESETS[setting]
        method, controls, policy = POLICY, Controls(alpha=alpha, beta=beta), None
    else:
        method, controls, policy = OURS, Controls(), Metronome(1 / setting)
    trial = run_trial(clip, controls, policy, Delays.fixed(round_trip_s))
    return Result(
        method,
        round_trip_s,
        setting,
        trial.score.accuracy,
        trial.score.miou,
        trial.tally.keyframes_per_s,
        trial.tally.tracking_ms,
        1000 * float(np.percentile(trial.frame_times_s, 99)),
    )


def baselines(clip: Clip) -> Iterator[Result]:
    def answer(keyframe: int, _: int = 0) -> Floats:
        return clip.detections.get(keyframe + 1, Detections()).sure().boxes

    def start(keyframe: int, picture: Image) -> PlainFlow:
        return PlainFlow(picture, answer(keyframe))

    frames, fps, labels = len(clip.frames), clip.fps, clip.labels
    yield Plan.of(frames, fps, fps, 0).judge(CEILING, answer, labels)._replace(setting="all")
    for round_trip_s in ROUND_TRIPS_S:
        for rate in RATES:
            yield Plan.of(frames, fps, rate, round_trip_s).judge(HOLD, answer, labels)
    plans = [
        Plan.of(frames, fps, rate, round_trip_s, waits=True)
        for round_trip_s in ROUND_TRIPS_S
        for rate in RATES
    ]
    yield from judge_follower(PAPER, start, (frame.grey for frame in clip.frames), plans, labels)
