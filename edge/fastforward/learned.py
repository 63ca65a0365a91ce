"""MFFNet's DQN controller.

The paper's network has an output for each of the 3^N assignments, which ties it to one group.
This one is asked about one camera at a time, knowing the paces given so far, so it fits any.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from common.boxes import Floats
from common.pacing import Coordination, Pace
from common.similarity import stand_in
from edge.fastforward.mffnet import Controller, matched
from models.qfile import SHIPPED, QFunction

LAYOUT = "mffnet/1"
INPUTS = 5
PACES = tuple(Pace)


class LearnedController(Controller):
    def __init__(self, values: Callable[[Floats], Floats]) -> None:
        super().__init__()
        self.states: dict[str, Floats] = {}  # of the last choice, in the order of asking
        self._values = values

    def choose(self, views: Mapping[str, Floats], holding: Sequence[str]) -> dict[str, Pace]:
        paces: dict[str, Pace] = {}
        self.states = {}
        for name, frames in views.items():
            following = [views[other] for other, pace in paces.items() if pace != Pace.FAST]
            state = [
                bool(following),
                max((stand_in(frames, view) for view in following), default=0),
                matched(frames, following, self.rho),
                name in holding,
                min(len(frames), 3) / 3,
            ]
            self.states[name] = np.array(state, np.float32)
            paces[name] = PACES[int(np.argmax(self._values(self.states[name])))]
        return paces


def make_controller(coordination: Coordination, network: Path | None = None) -> Controller:
    """The DQN controller for `mffnet-dqn`, shipped unless `network` names one; else the rule."""
    if coordination != Coordination.MFFNET_DQN:
        return Controller()
    return LearnedController(QFunction(network or SHIPPED / "mffnet.onnx", LAYOUT))
