"""Federated against individual learning, on the virtual clock, with the cameras' own code."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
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
from common.fedavg import fedavg
from common.reward import REFERENCE_FPS
from lab.bench.trials import run_trial
from lab.clips import Clip
from lab.detecting import from_file
from lab.replay import Delays, Handled
from lab.run import patient_camera, play
from models.qfile import export, weights_of
from models.qnetwork import Weights, initial_weights

FRAMES_IN_A_ROUND = 300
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


@dataclass
class _Pupil:
    clip: Clip
    setting: Setting
    rng: np.random.Generator
    diary: Diary = field(default_factory=Diary)

    def learn(self, start: Weights) -> Weights:
        """Run `start` for a round on the clip's first half, played to and fro, and learn."""
        clip = self.clip.thinned(self.setting.fps)
        half = len(clip.frames) // 2
        first = int(self.rng.integers(2 * half))
        order = cycle([*range(1, half), *range(half, 1, -1)])
        clip = clip.edited(list(islice(order, first, first + FRAMES_IN_A_ROUND)), clip.fps)
        explorer = Explorer(_policy(start), dice=random.Random(self.rng.random()))
        camera = patient_camera(self.setting.controls, explorer)
        detect = from_file(clip.detections, weigh=False)
        for event in play(camera, clip.frames, detect, self.setting.round_trip_s):
            if isinstance(event, Handled):
                self.diary.note_step(event.step, event.frame.time_s)
            elif event.outcome:
                self.diary.note_outcome(event.outcome)
        return take_lesson(start, self.diary.read(), self.rng)

    def examine(self, weights: Weights) -> float:
        """On the clip's second half, at the other cameras' settings."""
        rewards, count = [], len(self.clip.frames)
        unseen = self.clip.edited(range(count // 2 + 1, count + 1), self.clip.fps)
        for setting in (other for other in SETTINGS if other != self.setting):
            delays = Delays.fixed(setting.round_trip_s)
            clip, policy = unseen.thinned(setting.fps), _policy(weights)
            trial = run_trial(clip, setting.controls, policy, delays)
            rewards.append(trial.reward_per_s(setting.alpha, setting.alpha) / REFERENCE_FPS)
        return fmean(rewards)


def compare(clips: Sequence[Clip], seed: int, rounds: int, *, untrained: bool) -> Rewards:
    """The seed deals the clips to the cameras, and drives exploration and learning."""
    if short := [clip.name for clip in clips if clip.duration_s < SHORTEST_CLIP_S]:
        raise TandemError(f"{short[0]} is too short: a clip needs {SHORTEST_CLIP_S} seconds")
    rng = np.random.default_rng(seed)
    start = weights_of(SHIPPED_POLICY.read_bytes())
    dealt = list(zip(cycle(rng.permutation(len(clips))), SETTINGS))
    if untrained:
        start = initial_weights([len(start[0]), *map(len, start[1::2])], rng)

    def pupils() -> list[_Pupil]:
        return [
            _Pupil(clips[index], setting, np.random.default_rng([seed, number]))
            for number, (index, setting) in enumerate(dealt)
        ]

    alone, together = pupils(), pupils()
    own, shared = [start] * len(alone), start
    for _ in range(rounds):
        own = [pupil.learn(weights) for pupil, weights in zip(alone, own, strict=True)]
        shared = fedavg([pupil.learn(shared) for pupil in together])
    return Rewards(
        before=fmean(pupil.examine(start) for pupil in alone),
        individual=fmean(pupil.examine(mine) for pupil, mine in zip(alone, own, strict=True)),
        federated=fmean(pupil.examine(shared) for pupil in together),
    )


def margin(gains: Sequence[float]) -> str:
    """The mean of the seeds' gains, with its 95% confidence interval by Student's t."""
    reach = stats.t.ppf(0.975, len(gains) - 1) * stdev(gains) / len(gains) ** 0.5
    wins = sum(gain > 0 for gain in gains)
    return f"{fmean(gains):+.3f} ± {reach:.3f}, ahead in {wins} of {len(gains)} seeds"


def _policy(weights: Weights) -> LearnedPolicy:
    return LearnedPolicy(export(weights, INPUTS))
