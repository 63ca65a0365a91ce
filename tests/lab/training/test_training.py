import subprocess
import sys
import time

import numpy as np
import pytest

from appliance.policies.experience import Experience, Stretch
from appliance.policies.learned import DETECT, SIGNS, TRACK, network_inputs
from lab.training.fitting import Recipe, fit
from models.qnetwork import q_values
from tests.support.clips import write_walker_clip
from tests.support.commands import tandem
from tests.support.graphs import write_blob_detector

PRICE, AGE, MOVEMENT = map(SIGNS.index, ("price", "since_keyframe_s", "new_movement"))


def test_it_learns_to_ask_only_when_a_keyframe_is_worth_its_price():
    """In this world an answer restores 0.5 if something moves, and otherwise nothing."""
    rng, stretches = np.random.default_rng(0), []
    for _ in range(200):
        frames, moving = int(rng.integers(2, 30)), rng.random() < 0.5
        signs = np.zeros((frames, len(SIGNS)), np.float32)
        signs[:, AGE] = times_s = np.arange(1, frames + 1) / 10
        signs[:, MOVEMENT] = 0.05 * moving
        sent = np.arange(frames) == frames - 1
        stretches.append(Stretch(signs, times_s, sent, np.where(sent, 0.5 * moving, np.nan)))
    *_, weights = fit(Experience.of(stretches), Recipe(rounds=30), None)

    probes = np.zeros((3, len(SIGNS)), np.float32)
    probes[:, [PRICE, AGE, MOVEMENT]] = [(0.03, 1.5, 0.05), (0.03, 1.5, 0), (4, 1.5, 0.05)]
    assert q_values(weights, network_inputs(probes)).argmax(1).tolist() == [DETECT, TRACK, TRACK]


def test_an_interrupted_training_resumes_to_the_same_policy(tmp_path, monkeypatch):
    write_walker_clip(tmp_path / "yard.mp4", size=(160, 120))
    train = ["train", "yard.mp4", "--detector", write_blob_detector(tmp_path / "blob.onnx")]
    train += ["--episodes", "20"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with subprocess.Popen([sys.executable, "-m", "tandem", *train], cwd=tmp_path) as first:
        while not (done := list(tmp_path.glob("cache/**/2.npz"))):
            assert first.poll() is None
            time.sleep(0.01)
        first.kill()
    assert not (tmp_path / "policy.onnx").exists()
    assert done[0].exists()

    tandem(*train, cwd=tmp_path)
    tandem(*train, "--out", "unbroken.onnx", cwd=tmp_path)
    assert (tmp_path / "policy.onnx").read_bytes() == (tmp_path / "unbroken.onnx").read_bytes()
    used = tandem(
        "run", "yard.mp4", "--detector", "blob.onnx", "--policy", "policy.onnx", cwd=tmp_path
    )
    assert used.stdout.startswith("60 frames")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [((), "too short to learn from"), (("--out", "short.mp4"), "must be an .onnx file")],
)
def test_hopeless_input_is_named(tmp_path, arguments, complaint):
    write_walker_clip(tmp_path / "short.mp4", frames=5)
    detector = write_blob_detector(tmp_path / "blob.onnx")
    result = tandem("train", "short.mp4", "--detector", detector, *arguments, cwd=tmp_path)
    assert complaint in result.stderr.splitlines()[-1]
    assert not list(tmp_path.glob(".*.partial"))
