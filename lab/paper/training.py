"""The training phases of Algorithms 1 and 2."""

from collections.abc import Sequence

import numpy as np

from common.fedavg import fedavg
from lab.paper.agent import TABLE_III, Agent, Greedy, Preset, new_network
from lab.paper.recall import RecallingCamera, Sights
from lab.paper.testbed import Setting, earnings
from models.qnetwork import Weights


class Training:
    """A camera for each setting, on one edge.

    One camera is Algorithm 1. Several are Algorithm 2 if `federated`, and otherwise LTED-Indiv.
    """

    def __init__(
        self,
        sights: Sights,
        settings: Sequence[Setting],
        seed: int,
        *,
        federated: bool = False,
        preset: Preset = TABLE_III,
    ) -> None:
        rng = np.random.default_rng(seed)
        start = new_network(preset, rng)
        self.agents = [Agent(start, preset, dice) for dice in rng.spawn(len(settings))]
        self.curves: list[list[float]] = [[] for _ in settings]  # each episode's total reward
        self.rounds = 0
        self._sights = sights
        self._schedules = [[setting] * len(sights.clip) for setting in settings]
        self._federated = federated
        self._average_every = preset.average_every
        self._frames_done = [0] * len(settings)

    def run_episode(self) -> None:
        clip = self._sights.clip
        cameras = [RecallingCamera(self._sights, agent) for agent in self.agents]
        for curve in self.curves:
            curve.append(0)
        for earned in earnings(clip, cameras, self._schedules, self._sights.accuracy):
            self.agents[earned.camera].rewarded(earned.reward, terminal=earned.frame == len(clip))
            self.curves[earned.camera][-1] += earned.reward
            self._frames_done[earned.camera] += 1
            # Cameras run at different rates, so a round falls when the slowest has done its frames.
            if self._federated and min(self._frames_done) // self._average_every > self.rounds:
                self._hold_round()

    def policies(self) -> list[Greedy]:
        """What each camera takes into the inference phase."""
        if self._federated:
            return [Greedy(self._average())] * len(self.agents)
        return [Greedy(agent.learner.weights) for agent in self.agents]

    def _hold_round(self) -> None:
        self.rounds += 1
        average = self._average()
        for agent in self.agents:
            agent.learner.adopt(average)

    def _average(self) -> Weights:
        return fedavg([agent.learner.weights for agent in self.agents])
