"""Keyframe policies whose choices are known."""

import numpy as np

from appliance.policies.learned import DETECT, INPUTS, SIGNS, TRACK
from models.qfile import export


def leaning_to(action, strength=1.0, inputs=INPUTS):
    """An ONNX policy that prefers `action` whatever it sees."""
    bias = strength * np.eye(2, dtype=np.float32)[action]
    return export([np.zeros((len(SIGNS), 2), np.float32), bias], inputs)


EAGER, IDLE = leaning_to(DETECT), leaning_to(TRACK)
