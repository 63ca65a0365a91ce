import numpy as np
import pytest

from appliance.policies.learned import LONGEST_GAP_S, LearnedPolicy
from common.errors import TandemError
from models.qfile import export
from models.qnetwork import initial_weights
from tests.support.stage import FPS, handled, keyframes, scene, walker


def traffic(t):
    """A walker enters every second and a half."""
    return {
        n: walker(-40 - 120 * n, 80, top=30 + 60 * (n % 3))(t)
        for n in range(12)
        if -2 < t - 1.5 * n < 6
    }


def test_a_higher_alpha_sends_fewer_keyframes():
    frames, detections = scene(traffic, 15 * FPS)
    sent = [len(keyframes(handled(frames, detections, alpha=a))) for a in (0.1, 0.5, 4, 20, 50)]
    assert sent == sorted(sent, reverse=True)
    assert sent[1] >= 3 * sent[3]


def test_a_quiet_scene_costs_little_and_an_entrance_is_seen_at_once():
    frames, detections = scene(
        lambda t: {0: walker(-40, 60)(t - 55)} if t > 55 else {}, 600, fps=10
    )
    sent = keyframes(handled(frames, detections))
    entrance = min(number for number, found in detections.items() if found)
    assert len([number for number in sent if number <= 550]) <= 6
    assert np.diff(sent).max() <= LONGEST_GAP_S * 10 + 1
    assert any(entrance <= number <= entrance + 5 for number in sent)


def test_a_network_for_other_inputs_is_refused(tmp_path):
    file = tmp_path / "other.onnx"
    file.write_bytes(export(initial_weights([3, 2], np.random.default_rng(0)), "something.else"))
    with pytest.raises(TandemError, match=r"other\.onnx is a network for 'something\.else'"):
        LearnedPolicy(file)
