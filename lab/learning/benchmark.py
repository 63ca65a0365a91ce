"""Federated against individual learning, on the virtual clock, with the cameras' own code."""

import random
from collections.abc import Iterable, Sequence
from itertools import cycle, repeat
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from scipy import stats

from appliance.learning.diary import Diary
from appliance.learning.exploration import Explorer
from appliance.learning.lesson import take_lesson
from appliance.policies.learned import INPUTS, SHIPPED_POLICY, LearnedPolicy
from common.controls import Controls
from common.errors import TandemError
from common.fedavg import faded, fedavg
from common.reward import REFERENCE_FPS
from lab.bench.trials import run_trial
from lab.clips import Clip, to_and_fro
from lab.detecting import from_file
from lab.replay import Delays, Handled
from lab.run import patient_camera, play
from models.qfile import export, weights_of
from models.qnetwork import Weights, initial_weights

FRAMES_IN_A_ROUND = 50
SHORTEST_CLIP_S = 2


class Setting(NamedTuple):
    fps: float
    round_trip_s: float
    alpha: float

    @property
    def controls(self) -> Controls:
        return Controls(alpha=self.alpha, beta=self.alpha)


# One for each camera, from cheap keyframes to dear ones.
SETTINGS = (Setting(12, 0.05, 1), Setting(8, 0.2, 4), Setting(5, 0.6, 20))


class Rewards(NamedTuple):
    """Of a frame, against labels, at the settings that each camera has not learned at."""

    before: float
    individual: float
    federated: float


class _Pupil:
    """A camera that runs on through every round, on its clip's first half, played to and fro."""

    def __init__(self, clip: Clip, setting: Setting, rng: np.random.Generator, frames: int) -> None:
        self._rng, self._diary = rng, Diary()
        self._explorer = Explorer(LearnedPolicy(), dice=random.Random(rng.random()))
        clip = clip.thinned(setting.fps)
        half = len(clip.frames) // 2
        first = int(rng.integers(2 * half))
        clip = clip.edited(to_and_fro(range(1, half + 1), frames, first), clip.fps)
        camera = patient_camera(setting.controls, self._explorer)
        detect = from_file(clip.detections, weigh=False)
        self._events = play(camera, clip.frames, detect, setting.round_trip_s)

    def learn(self, running: Weights, start: Weights) -> Weights:
        """Go through a round's frames with `running`, and then learn from `start`."""
        self._explorer.policy = _policy(running)
        for event in self._events:
            if isinstance(event, Handled):
                self._diary.note_step(event.step, event.frame.time_s)
                if event.frame.number % FRAMES_IN_A_ROUND == 0:
                    break
            elif event.outcome:
                self._diary.note_outcome(event.outcome)
        return take_lesson(start, self._diary.read(), self._rng)


def compare(clips: Sequence[Clip], seed: int, rounds: int, *, untrained: bool) -> Rewards:
    """The seed deals the clips to the cameras, and drives exploration and learning.

    Every version goes live, with no replay to stop a bad one.
    """
    if short := [clip.name for clip in clips if clip.duration_s < SHORTEST_CLIP_S]:
        raise TandemError(f"{short[0]} is too short: a clip needs {SHORTEST_CLIP_S} seconds")
    rng = np.random.default_rng(seed)
    first = weights_of(SHIPPED_POLICY.read_bytes())
    dealt = list(zip(cycle(clips[i] for i in rng.permutation(len(clips)).tolist()), SETTINGS))
    # Or each seed would judge the first policy by the same lucky or unlucky keyframes.
    examined_from = rng.uniform(0.5, 0.6)
    if untrained:
        first = initial_weights([len(first[0]), *map(len, first[1::2])], rng)

    def pupils() -> list[_Pupil]:
        return [
            _Pupil(*each, np.random.default_rng([seed, number]), rounds * FRAMES_IN_A_ROUND)
            for number, each in enumerate(dealt)
        ]

    def teach(pupil: _Pupil, weights: Weights) -> Weights:
        return pupil.learn(weights, weights if untrained else faded(weights, first))

    def examine(policies: Iterable[Weights]) -> float:
        return fmean(
            _reward(clip, examined_from, setting, weights)
            for (clip, known), weights in zip(dealt, policies, strict=False)
            for setting in SETTINGS
            if setting != known
        )

    alone, together = pupils(), pupils()
    own, shared = [first] * len(alone), first
    for _ in range(rounds):
        own = list(map(teach, alone, own))
        shared = fedavg([teach(pupil, shared) for pupil in together])
    return Rewards(examine(repeat(first)), examine(own), examine(repeat(shared)))


def _reward(clip: Clip, from_share: float, setting: Setting, weights: Weights) -> float:
    count = len(clip.frames)
    unseen = clip.edited(range(int(count * from_share) + 1, count + 1), clip.fps)
    delays = Delays.fixed(setting.round_trip_s)
    trial = run_trial(unseen.thinned(setting.fps), setting.controls, _policy(weights), delays)
    return trial.reward_per_s(setting.alpha, setting.alpha) / REFERENCE_FPS


def margin(gains: Sequence[float]) -> str:
    """The mean of the seeds' gains, with its 95% confidence interval by Student's t."""
    reach = stats.t.ppf(0.975, len(gains) - 1) * stdev(gains) / len(gains) ** 0.5
    wins = sum(gain > 0 for gain in gains)
    return f"{fmean(gains):+.3f} ± {reach:.3f}, ahead in {wins} of {len(gains)} seeds"


def _policy(weights: Weights) -> LearnedPolicy:
    return LearnedPolicy(export(weights, INPUTS))
