"""Section VI of the paper: train for each setting, then run every policy on the real core."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from appliance.policies import Policy
from appliance.policies.rules import Chance, Deviation, Interval, Parallel
from common.boxes import Floats
from common.progress import progress
from lab.paper.clip import Clip
from lab.paper.recall import RecallingCamera, Sights
from lab.paper.testbed import LIGHT_INTERVAL_S, Earned, Schedule, Setting, earnings, paper_camera
from lab.paper.training import Training

# Under light load only the edge's queue makes a frame wait, so a lone camera never pays beta.
LIGHT = Setting(LIGHT_INTERVAL_S, 0.5, 0.5)
HEAVY_PATIENT = Setting(0.7, 0.5, 0.5)
HEAVY = Setting(0.7, 0.5, 1)
HEAVIEST = Setting(0.5, 0.5, 1)
ALONE = (LIGHT, HEAVY_PATIENT, HEAVY, HEAVIEST)
# Each of three cameras trains on one of these. At inference, each meets all three in turn.
TOGETHER = (LIGHT, HEAVY_PATIENT, HEAVY)

ADA, INDIV, PARAL, RAND = "Ada", "Indiv", "Paral", "Rand"
TRACK_ONLY, DETECT_ONLY, INTV, DEV = "LTw/oD", "EDw/oT", "IntV", "DeV"
RULES = (TRACK_ONLY, DETECT_ONLY, INTV, DEV, RAND, PARAL)

Measure = Literal["keyframes", "accuracy", "handling_s", "waiting_s", "reward"]
MEASURES: dict[Measure, str] = {
    "keyframes": "keyframes",
    "accuracy": "accuracy",
    "handling_s": "handling delay (s)",
    "waiting_s": "waiting delay (s)",
    "reward": "reward",
}


@dataclass(frozen=True)
class Run:
    """What one policy earned, by camera, frame and measure."""

    values: Floats

    def __getitem__(self, measure: Measure) -> Floats:
        return self.values[..., list(MEASURES).index(measure)]

    def total(self, measure: Measure) -> float:
        return float(self[measure].sum())

    def camera(self, index: int) -> "Run":
        return Run(self.values[index : index + 1])

    def frames(self, span: slice) -> "Run":
        return Run(self.values[:, span])


@dataclass(frozen=True)
class Trial:
    """Every experiment, with one random seed. A curve is the total reward of each episode."""

    curves_alone: dict[Setting, Floats]
    curves_together: list[Floats]  # of each camera, in federated training
    alone: dict[Setting, dict[str, Run]]
    together: dict[str, Run]
    # For each policy trained alone: its total reward with `RecallingCamera`, less the real one.
    recall_errors: list[float]


def thirds(frames: int) -> list[slice]:
    return [slice(frames * part // 3, frames * (part + 1) // 3) for part in range(3)]


def changing_schedule(frames: int) -> Schedule:
    spans = zip(TOGETHER, thirds(frames), strict=True)
    return [setting for setting, span in spans for _ in range(frames)[span]]


def run_experiments(clip: Clip, seeds: int, episodes: int) -> list[Trial]:
    sights = Sights(clip)
    experiments = [_Experiments(sights, seed) for seed in range(seeds)]
    trainings = [training for each in experiments for training in each.trainings]
    for _ in progress(range(episodes), "Training"):
        for training in trainings:
            training.run_episode()
    known: dict[tuple[str, Setting | None], Run] = {}
    return [each.evaluate(known) for each in progress(experiments, "Evaluating")]


class _Experiments:
    def __init__(self, sights: Sights, seed: int) -> None:
        self._sights = sights
        self._seed = seed
        self._alone = {setting: Training(sights, [setting], seed) for setting in ALONE}
        self._federated = Training(sights, TOGETHER, seed, federated=True)
        self._individual = Training(sights, TOGETHER, seed)
        self.trainings = [*self._alone.values(), self._federated, self._individual]

    def evaluate(self, known: dict[tuple[str, Setting | None], Run]) -> Trial:
        """`known` keeps the runs of the rules that no seed changes."""

        def of_rule(name: str, setting: Setting | None) -> Run:
            if name == RAND or (name, setting) not in known:
                dice = random.Random(self._seed)
                policies = [_rule(name, dice)] * (1 if setting else len(TOGETHER))
                known[name, setting] = self._run(policies, setting, blocking=name != PARAL)
            return known[name, setting]

        alone, recall_errors = {}, []
        for setting, training in self._alone.items():
            policies = training.policies()
            ada = self._run(policies, setting)
            recall_errors.append(self._recalled(policies[0], setting) - ada.total("reward"))
            # As in the paper, Paral is compared under heavy load and the rest under light load.
            rivals = [name for name in RULES if (name == PARAL) != (setting == LIGHT)]
            alone[setting] = {ADA: ada} | {name: of_rule(name, setting) for name in rivals}
        together = {
            ADA: self._run(self._federated.policies(), None),
            INDIV: self._run(self._individual.policies(), None),
        } | {name: of_rule(name, None) for name in RULES}
        return Trial(
            curves_alone={setting: np.array(t.curves[0]) for setting, t in self._alone.items()},
            curves_together=[np.array(curve) for curve in self._federated.curves],
            alone=alone,
            together=together,
            recall_errors=recall_errors,
        )

    def _run(
        self, policies: Sequence[Policy], setting: Setting | None, *, blocking: bool = True
    ) -> Run:
        """A real camera for each policy, at one setting, or with None at settings that change."""
        clip = self._sights.clip
        schedule = [setting] * len(clip) if setting else changing_schedule(len(clip))
        cameras = [paper_camera(policy, blocking=blocking) for policy in policies]
        return _tabulate(earnings(clip, cameras, [schedule] * len(cameras)), len(cameras))

    def _recalled(self, policy: Policy, setting: Setting) -> float:
        sights, clip = self._sights, self._sights.clip
        cameras, schedules = [RecallingCamera(sights, policy)], [[setting] * len(clip)]
        return sum(frame.reward for frame in earnings(clip, cameras, schedules, sights.accuracy))


def _rule(name: str, dice: random.Random) -> Policy:
    """The baselines, with the parameters of section VI-A."""
    rules: dict[str, Policy] = {
        TRACK_ONLY: Interval(math.inf),
        DETECT_ONLY: Interval(1),
        INTV: Interval(15),
        DEV: Deviation(10),
        RAND: Chance(0.5, dice),
        PARAL: Parallel(),
    }
    return rules[name]


def _tabulate(frames: Iterable[Earned], cameras: int) -> Run:
    rows = [(e.keyframe, e.accuracy, e.handling_s, e.waiting_s, e.reward) for e in sorted(frames)]
    return Run(np.array(rows).reshape(cameras, -1, len(MEASURES)))
