"""The replay that a new version must pass."""

import pytest

from common.errors import TandemError
from common.settings import EdgeSettings
from common.settings.learning import LearningSettings
from lab.learning import gate, replayer
from lab.learning.replayer import Job, Replayer
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.policies import EAGER, IDLE
from tests.support.scenes import view, write_view


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(replayer, "NICENESS", 0)
    detector = str(write_blob_detector(tmp_path / "blob.onnx"))
    fields = {"footage": (), "sample_clip": False, "detector": detector, "detector_kind": None}
    return lambda **changes: Job(live=IDLE, candidate=EAGER, **fields | changes)


def test_a_policy_that_sends_every_frame_does_worse(job, tmp_path):
    write_walker_clip(tmp_path / "yard.mp4", frames=30)
    scores = gate.scores(job(footage=[tmp_path / "yard.mp4"]))
    assert list(scores) == ["yard.mp4", gate.STILL]
    assert all(candidate < live - 0.05 for live, candidate in scores.values())


def test_nothing_passes_for_want_of_evidence(job, tmp_path):
    with pytest.raises(TandemError, match="no footage is named"):
        gate.scores(job())
    empty = write_view(tmp_path / "empty.mp4", view(1, []))
    with pytest.raises(TandemError, match="no footage with people or vehicles"):
        gate.scores(job(footage=[empty]))


def test_the_process_names_footage_that_is_missing(job, tmp_path):
    learning = LearningSettings(footage=[tmp_path / "lost.mp4"], sample_clip=False)
    with pytest.raises(TandemError, match=r"lost\.mp4"):
        Replayer(EdgeSettings(learning=learning, detector=job().detector))(IDLE, EAGER)


def test_the_sample_clip_is_sought_once(job, monkeypatch):
    monkeypatch.setattr(replayer, "_run", lambda job: job.sample_clip)
    replay = Replayer(EdgeSettings())
    assert [replay(IDLE, EAGER) for _ in range(3)] == [True, False, False]
