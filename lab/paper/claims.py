"""What the paper says of its figures, as inequalities that a trial either meets or does not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from common.boxes import Floats
from lab.paper.experiments import (
    ADA,
    ALONE,
    DETECT_ONLY,
    DEV,
    HEAVIEST,
    HEAVY,
    HEAVY_PATIENT,
    INDIV,
    INTV,
    LIGHT,
    MEASURES,
    PARAL,
    RAND,
    TOGETHER,
    TRACK_ONLY,
    Measure,
    Run,
    Trial,
    thirds,
)

SMOOTHING_EPISODES = 10
SETTLED_WITHIN = 0.05  # of reward a frame
_TIE = 0.05  # values are reported to a tenth

CAMERAS = [f"camera {number}" for number in range(1, len(TOGETHER) + 1)]


class Order(NamedTuple):
    """Every value in `above` is greater than every value in `below`. A tie fails."""

    measure: str
    above: Mapping[str, float]
    below: Mapping[str, float]

    def holds(self) -> bool:
        return min(self.above.values()) > max(self.below.values()) + _TIE


class Claim(NamedTuple):
    figure: int
    text: str
    orders: Sequence[Order]

    def holds(self) -> bool:
        return all(order.holds() for order in self.orders)


@dataclass(frozen=True)
class Verdict:
    claim: Claim  # with each value averaged over the seeds
    seeds_holding: int
    seeds: int

    @property
    def reproduced(self) -> bool:
        return self.claim.holds() and 2 * self.seeds_holding > self.seeds


def judge(trials: Sequence[Trial]) -> list[Verdict]:
    return [verdict(claims) for claims in zip(*map(_claims, trials), strict=True)]


def verdict(by_seed: Sequence[Claim]) -> Verdict:
    def mean(sides: Sequence[Mapping[str, float]]) -> dict[str, float]:
        return {name: float(np.mean([side[name] for side in sides])) for name in sides[0]}

    orders = [
        Order(same[0].measure, mean([o.above for o in same]), mean([o.below for o in same]))
        for same in zip(*(claim.orders for claim in by_seed), strict=True)
    ]
    holding = sum(claim.holds() for claim in by_seed)
    return Verdict(by_seed[0]._replace(orders=orders), holding, len(by_seed))


def smoothed(curve: Floats) -> Floats:
    """For each episode, the mean of the latest `SMOOTHING_EPISODES`."""
    sums = np.convolve(curve, np.ones(SMOOTHING_EPISODES))[: len(curve)]
    means: Floats = sums / np.minimum(np.arange(1, len(curve) + 1), SMOOTHING_EPISODES)
    return means


def episodes_to_settle(curve: Floats, frames: int) -> int:
    """The last episode in which the smoothed curve is far from where it ends."""
    level = smoothed(curve)
    far = np.flatnonzero(np.abs(level - level[-1]) > SETTLED_WITHIN * frames)
    return int(far.max(initial=-1)) + 1


@dataclass(frozen=True)
class _Values:
    measure: str
    by_name: Mapping[str, float]

    def over(self, above: Sequence[object], below: Sequence[object]) -> Order:
        sides = ({str(name): self.by_name[str(name)] for name in side} for side in (above, below))
        return Order(self.measure, *sides)

    def highest(self, *names: object) -> Order:
        return self.over(names, self._others(names))

    def lowest(self, *names: object) -> Order:
        return self.over(self._others(names), names)

    def _others(self, names: Sequence[object]) -> list[str]:
        return [name for name in self.by_name if name not in map(str, names)]


def _totals(runs: Mapping[str, Run]) -> list[_Values]:
    """One `_Values` for each of `MEASURES`."""
    return [_total(measure, runs) for measure in MEASURES]


def _total(measure: Measure, runs: Mapping[str, Run]) -> _Values:
    return _Values(MEASURES[measure], {name: run.total(measure) for name, run in runs.items()})


def _final_rewards(curves: Mapping[str, Floats]) -> _Values:
    return _Values("final reward", {name: smoothed(curve)[-1] for name, curve in curves.items()})


def _claims(trial: Trial) -> Iterator[Claim]:
    frames = trial.together[ADA]["reward"].shape[1]
    yield from _convergence(trial, frames)
    yield from _response_to_settings(trial)
    yield from _three_cameras(trial, frames)
    yield from _rivals_alone(trial)
    yield from _rivals_together(trial)
    yield from _federation(trial, frames)


def _convergence(trial: Trial, frames: int) -> Iterator[Claim]:
    curves = {str(setting): curve for setting, curve in trial.curves_alone.items()}
    final = _final_rewards(curves)
    episodes = _Values(
        "episodes to settle", {name: episodes_to_settle(c, frames) for name, c in curves.items()}
    )
    text = "Training settles soonest, and highest, under light load."
    yield Claim(6, text, [episodes.lowest(LIGHT), final.highest(LIGHT)])
    text = "With a shorter frame interval it settles later and lower."
    yield Claim(6, text, [episodes.over([HEAVIEST], [HEAVY]), final.over([HEAVY], [HEAVIEST])])
    text = "With a higher beta it settles later and lower."
    orders = [episodes.over([HEAVY], [HEAVY_PATIENT]), final.over([HEAVY_PATIENT], [HEAVY])]
    yield Claim(6, text, orders)


def _response_to_settings(trial: Trial) -> Iterator[Claim]:
    runs = {str(setting): trial.alone[setting][ADA] for setting in ALONE}
    keyframes, accuracy, handling, waiting, reward = _totals(runs)
    text = "Accuracy, handling delay and reward are highest under light load."
    yield Claim(7, text, [values.highest(LIGHT) for values in (accuracy, handling, reward)])
    text = "A shorter frame interval lowers accuracy, both delays and reward."
    orders = [values.over([HEAVY], [HEAVIEST]) for values in (accuracy, handling, waiting, reward)]
    yield Claim(7, text, orders)
    text = "A higher beta lowers waiting delay and reward."
    yield Claim(7, text, [values.over([HEAVY_PATIENT], [HEAVY]) for values in (waiting, reward)])
    text = "Keyframes are most frequent under light load, and rarer at a shorter frame interval."
    yield Claim(8, text, [keyframes.highest(LIGHT), keyframes.over([HEAVY], [HEAVIEST])])
    sent = {str(HEAVIEST): keyframes.by_name[str(HEAVIEST)]}
    text = f"At {HEAVIEST} every frame after the first is tracked."
    yield Claim(8, text, [Order("keyframes", {"bound": 2}, sent)])


def _three_cameras(trial: Trial, frames: int) -> Iterator[Claim]:
    first, _, last = CAMERAS
    final = _final_rewards(dict(zip(CAMERAS, trial.curves_together, strict=True)))
    text = "In federated training, camera 1 earns most and camera 3 least."
    yield Claim(9, text, [final.highest(first), final.lowest(last)])
    ada = trial.together[ADA]
    reward = _total("reward", {name: ada.camera(index) for index, name in enumerate(CAMERAS)})
    text = "At inference too, camera 1 earns most and camera 3 least."
    yield Claim(10, text, [reward.highest(first), reward.lowest(last)])

    # The lone camera's record is pieced together from the same frames at the same settings.
    parts = zip(TOGETHER, thirds(frames), strict=True)
    pieces = [trial.alone[setting][ADA].frames(span).values for setting, span in parts]
    runs = {"alone": Run(np.concatenate(pieces, 1)), "one of three": Run(ada.values / len(CAMERAS))}
    keyframes, accuracy, _, _, reward = _totals(runs)
    text = "A camera that shares the edge sends fewer keyframes, and loses accuracy and reward."
    yield Claim(10, text, [values.highest("alone") for values in (keyframes, accuracy, reward)])


def _rivals_alone(trial: Trial) -> Iterator[Claim]:
    _, accuracy, handling, _, reward = _totals(trial.alone[LIGHT])
    yield Claim(11, "Under light load, Ada earns more than every rule.", [reward.highest(ADA)])
    text = "EDw/oT has the highest accuracy and handling delay."
    yield Claim(11, text, [accuracy.highest(DETECT_ONLY), handling.highest(DETECT_ONLY)])
    text = "LTw/oD has the lowest accuracy and handling delay."
    yield Claim(11, text, [accuracy.lowest(TRACK_ONLY), handling.lowest(TRACK_ONLY)])
    text = "Rand is more accurate than Ada, but slower, and earns less."
    orders = [values.over([RAND], [ADA]) for values in (accuracy, handling)]
    yield Claim(11, text, [*orders, reward.over([ADA], [RAND])])

    for setting in (HEAVY, HEAVIEST):
        orders = [_total("reward", trial.alone[setting]).highest(ADA)]
        yield Claim(12, f"At {setting}, Ada earns more than Paral.", orders)
    _, accuracy, _, _, reward = _totals({str(s): trial.alone[s][PARAL] for s in (HEAVY, HEAVIEST)})
    text = "At a shorter frame interval, Paral earns more and is less accurate."
    yield Claim(12, text, [reward.highest(HEAVIEST), accuracy.highest(HEAVY)])


def _rivals_together(trial: Trial) -> Iterator[Claim]:
    runs = {name: run for name, run in trial.together.items() if name != INDIV}
    keyframes, accuracy, _, waiting, reward = _totals(runs)
    yield Claim(13, "With three cameras, Ada earns more than every rule.", [reward.highest(ADA)])
    eager = (DETECT_ONLY, RAND, DEV)
    text = "EDw/oT, Rand and DeV wait longest and earn least."
    yield Claim(13, text, [waiting.highest(*eager), reward.lowest(*eager)])
    text = "Ada is more accurate than LTw/oD, and earns more."
    yield Claim(13, text, [values.over([ADA], [TRACK_ONLY]) for values in (accuracy, reward)])
    text = "Ada sends fewer keyframes than IntV and Paral, and waits less."
    yield Claim(13, text, [values.over([INTV, PARAL], [ADA]) for values in (keyframes, waiting)])


def _federation(trial: Trial, frames: int) -> Iterator[Claim]:
    both = {name: trial.together[name] for name in (ADA, INDIV)}

    def ahead(name: str, measure: Measure, camera: int, span: slice = slice(None)) -> Order:
        runs = {name: run.camera(camera - 1).frames(span) for name, run in both.items()}
        numbers = range(1, frames + 1)[span]
        label = f"{measure} of camera {camera}, frames {numbers[0]} to {numbers[-1]}"
        return _total(measure, runs).highest(name)._replace(measure=label)

    yield Claim(14, "In all, Ada earns more than Indiv.", [_total("reward", both).highest(ADA)])
    text = "Cameras 1 and 2 earn more with Ada, and camera 3 with Indiv."
    orders = [ahead(ADA, "reward", 1), ahead(ADA, "reward", 2), ahead(INDIV, "reward", 3)]
    yield Claim(14, text, orders)

    first, middle, last = thirds(frames)
    text = "Under heavy load, camera 1 sends fewer keyframes with Ada than with Indiv."
    yield Claim(15, text, [ahead(INDIV, "keyframes", 1, slice(middle.start, None))])
    text = "With Ada, camera 2 sends more than with Indiv in the first third, fewer in the last."
    yield Claim(15, text, [ahead(ADA, "keyframes", 2, first), ahead(INDIV, "keyframes", 2, last)])
    sent = 100 * both[ADA]["keyframes"][2]
    rates = {"earlier": sent[: last.start].mean(), "last third": sent[last].mean()}
    text = "With Ada, camera 3 sends keyframes less often in the last third than before it."
    yield Claim(15, text, [_Values("keyframes in 100 frames", rates).highest("earlier")])
