from dataclasses import replace

import numpy as np
import pytest

from appliance.fastforward.agent import DEFAULT, PAPER, Agent, load_agent
from appliance.fastforward.dmvf import Graph
from common.pacing import Coordination, Pace
from lab.fastforward import training
from lab.fastforward.coverage import measure
from lab.fastforward.editing import edit, frames_of
from lab.fastforward.evaluation import run_agents
from lab.fastforward.group import Group, Setup
from lab.fastforward.scenes import Clip, stored_embedding
from models.qnetwork import q_values
from tests.support.scenes import BLUE, view

AGENT = load_agent()
EVENTS = [(21.3, 29), (70.6, 79)]
# The first view loses the second event half way through.
SCENE = {
    "a": view(100, [EVENTS[0], (70.6, 75)]),
    **{n: view(100, EVENTS, seed=ord(n)) for n in "bc"},
}


@pytest.fixture(scope="module")
def independent():
    return run_agents("", [SCENE], AGENT, Setup(Coordination.NONE))


@pytest.mark.parametrize("coordination", list(Coordination)[1:])
def test_coordination_covers_a_sparse_scene_with_few_looks(coordination, independent):
    row = run_agents("", [SCENE], AGENT, Setup(coordination))
    assert row.view_aware >= max(0.85, 1.5 * row.staggered_uniform)
    assert row.processing_rate < 0.75 * independent.processing_rate
    assert row.events_unshown == 0
    assert row.summary_length < 0.2


@pytest.mark.parametrize(
    "setup",
    [
        Setup(Coordination.MFFNET, loss=0.1, clock_error_s=2),
        Setup(Coordination.DMVF, loss=0.1, clock_error_s=2, graph=Graph("abc", ["ab", "bc"])),
        Setup(Coordination.DMVF, loss=1),
    ],
)
def test_faults_cost_little_coverage(setup):
    assert run_agents("", [SCENE], AGENT, setup).view_aware > 0.8


def test_two_different_events_at_once_are_both_followed():
    scene = {"a": view(20, [(5, 15)]), "b": view(20, [(7, 17)], seed=1, colour=BLUE)}
    for name, selection in Group(scene, AGENT, Setup()).run().items():
        assert measure([scene[name].important], [selection.kept]).view_aware > 150


def test_an_event_that_only_looks_like_another_is_still_shown():
    scene = {"a": view(40, [(2, 38)]), "b": view(40, [(9, 16), (24, 31)], seed=1)}
    selections = Group(scene, AGENT, Setup()).run()
    assert not selections["b"].kept
    shown = measure([scene["b"].important], [frames_of("b", edit(scene, selections))], reach=0)
    assert (shown.events, shown.events_missed) == (2, 0)


def test_processed_lists_every_frame_that_was_read(monkeypatch):
    read, frame = [], Clip.frame
    monkeypatch.setattr(Clip, "frame", lambda clip, n: read.append(n) or frame(clip, n))
    assert Group({"a": view(12, [(5, 9)])}, AGENT, Setup()).run()["a"].processed.tolist() == read


def test_training_teaches_an_agent_to_follow_only_what_matters():
    matters, nuisance = view(30, [(10, 20)]), view(30, [(10, 20)], colour=(90, 90, 90))
    nuisance = replace(nuisance, labels=np.zeros_like(nuisance.labels))
    start = training.shipped_network(Pace.NORMAL)
    taught = training.learn([matters, nuisance], Pace.NORMAL, 1000, np.random.default_rng(0), start)

    def kept(clip, network):
        joined = training.side_by_side(
            [network if pace == Pace.NORMAL else training.shipped_network(pace) for pace in Pace]
        )
        agent = Agent(DEFAULT, lambda state: q_values(joined, state), selective=True)
        return len(Group({"a": clip}, agent, Setup()).run()["a"].kept)

    assert kept(nuisance, taught) < kept(nuisance, start) / 2
    assert kept(matters, taught) > 20


def test_the_papers_preset_learns_to_skip_less_in_an_event(monkeypatch):
    monkeypatch.setattr(training, "PAPER_HIDDEN", (32,))
    monkeypatch.setattr(training, "BATCH", 16)
    clip = view(60, [(20, 40)])
    clip = replace(clip, embeddings=10 * np.eye(2, dtype=np.float32)[clip.labels.astype(int)])
    weights = training.learn_as_paper([clip], Pace.NORMAL, 40_000, np.random.default_rng(0))
    agent = Agent(
        replace(PAPER, strides={Pace.NORMAL: PAPER.strides[Pace.NORMAL]}),
        lambda state: q_values(weights, state),
        stored_embedding,
    )
    looked = np.array(Group({"a": clip}, agent, Setup()).run()["a"].processed)
    assert clip.important[looked - 1].mean() > 0.6
