"""Exploration that keeps a live camera useful."""

import random
from dataclasses import dataclass, field, replace

from appliance.policies import Policy, State

SHARE = 0.1  # of the gaps between keyframes
REACH = 4.0


@dataclass
class Explorer:
    """Now and then, for one gap, asks `policy` as if keyframes were dearer or cheaper.

    A random action would send a keyframe of an empty yard, or hold back the one of an intruder.
    Another price only moves the moment, and the policy's own limits still hold.
    """

    policy: Policy
    explores: bool = True
    dice: random.Random = field(default_factory=random.Random)
    _factor: float = 1

    def wants_keyframe(self, state: State) -> bool:
        if self.explores and self._factor != 1:
            state = replace(state, alpha=state.alpha * self._factor, beta=state.beta * self._factor)
        if wanted := self.policy.wants_keyframe(state):
            self._factor = REACH ** self.dice.uniform(-1, 1) if self.dice.random() < SHARE else 1
        return wanted
