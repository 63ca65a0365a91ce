"""Training MFFNet's DQN controller, with the cameras' agents frozen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from appliance.fastforward.agent import Agent
from common.boxes import Floats
from common.errors import TandemError
from common.files import replacing
from common.pacing import PERIOD_S, Coordination, Pace
from edge.fastforward.learned import INPUTS, LAYOUT, PACES, LearnedController
from edge.fastforward.mffnet import Decision
from lab.fastforward.coverage import covered
from lab.fastforward.group import Group, Setup
from lab.fastforward.qlearning import Explorer, Step, replay_learning
from lab.fastforward.scenes import Scene
from lab.fastforward.summarize import Progress
from lab.fastforward.training import HIDDEN
from models.learner import Learner, LearnerSettings
from models.qfile import export
from models.qnetwork import initial_weights

GAMMA = 0.8
LOOK_PRICE_S = 0.1  # the important seconds that a look must add to be worth taking

Choices = dict[str, tuple[Floats, Pace]]  # each asked camera's state and pace, in order


class _Recorder(LearnedController):
    """Notes what it was asked and what it chose, period by period."""

    def __init__(self, values: Callable[[Floats], Floats]) -> None:
        super().__init__(values)
        self.periods: list[tuple[float, Choices]] = []
        self._choices: Choices = {}

    def choose(self, views: Mapping[str, Floats], holding: Sequence[str]) -> dict[str, Pace]:
        paces = super().choose(views, holding)
        self._choices = {name: (self.states[name], pace) for name, pace in paces.items()}
        return paces

    def decide(self, now_s: float) -> Decision:
        self._choices = {}
        decision = super().decide(now_s)
        self.periods.append((now_s, self._choices))
        return decision


def train_controller(
    scenes: Sequence[Scene],
    agent: Agent,
    out: Path,
    *,
    choices: int = 4000,
    look_price_s: float = LOOK_PRICE_S,
    seed: int = 0,
    progress: Progress = lambda *_: None,
) -> None:
    """Learn from `choices` paces given to the cameras of `scenes`, and write the network."""
    if any(len(scene) < 2 for scene in scenes):
        raise TandemError("a controller needs two or more views of a scene to learn from")
    rng = np.random.default_rng(seed)
    learner = Learner(initial_weights([INPUTS, *HIDDEN, len(PACES)], rng), LearnerSettings())
    explorer = Explorer(learner, rng)

    def steps() -> Iterator[Step]:
        for turn in count(seed):
            played = [_play(scene, agent, explorer, look_price_s, turn) for scene in scenes]
            if not any(played):
                raise TandemError("nothing changes in these videos, so there is nothing to learn")
            yield from (step for episode in played for step in episode)

    report = partial(progress, "Training the controller")
    weights = replay_learning(learner, explorer, steps(), choices, rng, report)
    with replacing(out) as draft:
        draft.write_bytes(export(weights, LAYOUT))


def _play(scene: Scene, agent: Agent, explorer: Explorer, price_s: float, seed: int) -> list[Step]:
    """A camera earns the important seconds it adds to those asked before it, less its looks."""
    recorder = _Recorder(explorer)
    selections = Group(scene, agent, Setup(Coordination.MFFNET_DQN, seed=seed), recorder).run()
    useful_s, looked_s = {}, {}
    for name, clip in scene.items():
        processed = np.asarray(selections[name].processed)
        useful_s[name] = clip.times_s[clip.important & covered(processed, len(clip.order))]
        looked_s[name] = clip.times_s[processed - 1]

    steps = []
    for (start_s, chosen), (_, after) in pairwise(recorder.periods):
        shown_s: set[float] = set()
        for name, (state, pace) in chosen.items():
            useful, looks = (
                times[slice(*np.searchsorted(times, (start_s, start_s + PERIOD_S)))]
                for times in (useful_s[name], looked_s[name])
            )
            reward = len(set(useful) - shown_s) / scene[name].fps - price_s * len(looks)
            shown_s.update(useful)
            # A camera's turn in the order is its own doing only while it leads.
            goes_on = name in after and after[name][0][0] == state[0]
            next_state = after[name][0] if goes_on else state
            steps.append((state, PACES.index(pace), reward, next_state, GAMMA * goes_on))
    return steps
