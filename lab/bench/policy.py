"""The learned policy beside tuned rules, on one camera."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from appliance.policies import Policy
from appliance.policies.rules import Chance, Deviation, Interval, Parallel
from common.controls import Controls
from lab.bench.trials import Metronome, Trial, run_trial
from lab.clips import Clip
from lab.replay import Delays

# Frames a second at most, and the round trip in seconds.
CONDITIONS = ((30, 0.02), (30, 0.2), (10, 1.0), (5, 3.0), (2, 0.1))
PRICES = ((0.1, 50.0), (0.5, 0.5), (1.5, 10.0), (4.0, 4.0), (20.0, 0.1), (50.0, 50.0))
RULES: dict[str, Callable[[], Policy]] = {
    "track": partial(Interval, math.inf),
    "detect": partial(Interval, 1),
    "parallel": Parallel,
    **{f"every {s} s": partial(Metronome, s) for s in (0.1, 0.2, 0.35, 0.6, 1, 1.6, 2.5, 4, 7, 12)},
    **{f"deviation:{pixels}": partial(Deviation, pixels) for pixels in (5, 12, 30, 80, 200)},
    **{f"random:{share}": partial(Chance, share) for share in (0.03, 0.3)},
}
USUAL_DELAYS = Delays.fixed(0.2)
_BUSY_SHARE = 0.15


class Cell(NamedTuple):
    """Mean reward a second over the clips, at one setting."""

    fps: float
    round_trip_s: float
    alpha: float
    beta: float
    keyframes_per_s: float
    ours: float
    best_rule: str
    theirs: float


class Rivalry(NamedTuple):
    """Live accuracy beside fixed intervals that send as many keyframes, and three times as many."""

    keyframes_per_s: float
    ours: float
    equal: float
    threefold: float


def reward_grid(clips: Sequence[Clip], policy: Policy) -> Iterator[Cell]:
    """The edge has one detector, so keyframes sent faster than it answers must queue."""
    for fps, round_trip_s in CONDITIONS:
        thinned, delays = [clip.thinned(fps) for clip in clips], Delays(detection_s=round_trip_s)
        # A rule does the same whatever alpha and beta are, so one run serves every price.
        rules = {
            name: [run_trial(clip, Controls(), rule(), delays) for clip in thinned]
            for name, rule in RULES.items()
        }
        for alpha, beta in PRICES:
            controls = Controls(alpha=alpha, beta=beta)
            trials = [run_trial(clip, controls, policy, delays) for clip in thinned]
            theirs, best = max((_reward(runs, controls), name) for name, runs in rules.items())
            rate = fmean(trial.tally.keyframes_per_s for trial in trials)
            yield Cell(
                fps, round_trip_s, alpha, beta, rate, _reward(trials, controls), best, theirs
            )


def rivalry(clip: Clip, policy: Policy) -> Rivalry:
    ours = run_trial(clip, Controls(), policy, USUAL_DELAYS)
    interval_s = 1 / ours.tally.keyframes_per_s

    def fixed(interval_s: float) -> float:
        """Averaged over where the beat falls, which alone moves the score by about 0.01."""
        beats = (Metronome(interval_s, interval_s * phase / 4) for phase in range(4))
        return fmean(
            run_trial(clip, Controls(), beat, USUAL_DELAYS).score.accuracy for beat in beats
        )

    return Rivalry(1 / interval_s, ours.score.accuracy, fixed(interval_s), fixed(interval_s / 3))


def keyframes_by_alpha(clip: Clip, policy: Policy, alphas: Sequence[float]) -> list[int]:
    trials = (run_trial(clip, Controls(alpha=alpha), policy, USUAL_DELAYS) for alpha in alphas)
    return [len(trial.tally.keyframes) for trial in trials]


def made_sparse(clip: Clip) -> Clip | None:
    """The clip with its empty stretches played to and fro, until 15% of it has objects."""
    stretches = list(_stretches(clip))
    loops = [numbers for busy, numbers in stretches if not busy and len(numbers) >= 2 * clip.fps]
    busy_frames = sum(len(numbers) for busy, numbers in stretches if busy)
    if not loops or not busy_frames:
        return None
    extra = max(busy_frames / _BUSY_SHARE - len(clip.frames), 0) / len(loops)
    order: list[int] = []
    for _, numbers in stretches:
        if numbers in loops:
            # Only the middle is looped: at the ends something is often half in view.
            first, last = len(numbers) // 3, 2 * len(numbers) // 3
            cycle = numbers[first:last] + numbers[last:first:-1]
            numbers = numbers[:first] + cycle * round(extra / len(cycle)) + numbers[first:]
        order += numbers
    return clip.edited(order, clip.fps)


def vigilance(clip: Clip, policy: Policy) -> tuple[float, list[float]]:
    """Keyframes a minute while nothing is there, and the wait for one after each entrance."""
    keyframes = run_trial(clip, Controls(), policy, USUAL_DELAYS).tally.keyframes
    margin = round(2 * clip.fps)  # objects come and go for a moment before a detector agrees
    quiet: set[int] = set()
    waits_s = []
    for busy, numbers in _stretches(clip):
        if not busy and len(numbers) > 2 * margin:
            quiet.update(numbers[margin:-margin])
            if (entrance := numbers[-1] + 1) <= len(clip.frames):
                sent = next((k for k in keyframes if k >= entrance), math.inf)
                waits_s.append((sent - entrance) / clip.fps)
    return 60 * clip.fps * len(quiet.intersection(keyframes)) / max(len(quiet), 1), waits_s


def _stretches(clip: Clip) -> Iterator[tuple[bool, list[int]]]:
    """The runs of frames with and without objects."""
    numbers = range(1, len(clip.frames) + 1)
    for busy, run in groupby(numbers, lambda n: len(clip.labels.frames.get(n, ())) > 0):
        yield busy, list(run)


def _reward(trials: Sequence[Trial], controls: Controls) -> float:
    return fmean(trial.reward_per_s(controls.alpha, controls.beta) for trial in trials)
