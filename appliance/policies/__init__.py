"""Policies decide, frame by frame, between tracking and asking the edge."""

import math

from appliance.policies.rules import Chance, Deviation, Interval, Parallel
from appliance.policies.state import Policy, State

__all__ = ["Policy", "State", "make_policy"]


def make_policy(spec: str) -> Policy:
    """The policy that `Controls.policy` names."""
    name, _, parameter = spec.partition(":")
    match name:
        case "detect":
            return Interval(1)
        case "track":
            return Interval(math.inf)
        case "interval":
            return Interval(int(parameter))
        case "deviation":
            return Deviation(float(parameter))
        case "random":
            return Chance(float(parameter))
        case "parallel":
            return Parallel()
    # Imported only now, so that a camera on a fixed rule carries no onnxruntime.
    from appliance.policies.learned import LearnedPolicy

    return LearnedPolicy()
