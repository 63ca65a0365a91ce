from collections import Counter, deque

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.fastforward.dmvf import (
    PATIENCE_S,
    Gossip,
    Graph,
    Peer,
    Shares,
    opinions,
    weighted_score,
)
from common.errors import TandemError
from common.pacing import HOLD_S, Pace
from tests.support.scenes import buffer

PATH = Graph("abc", ["ab", "bc"])
FEATURES = {"a": (0, 10), "b": (0, 20, 40), "c": (40,)}


def period(peers, graph, features, now_s, silent=""):
    """Run one period in memory, through JSON. Returns each pace, and when it was reached."""
    paces, queue = {}, deque()

    def act(name, reply):
        queue.extend((to, each) for each in reply.send for to in sorted(graph.neighbours[name]))
        if reply.pace:
            paces[name] = reply.pace, now_s

    awake = {name: peer for name, peer in peers.items() if name not in silent}
    for name, peer in awake.items():
        act(name, peer.begin(buffer(name, *features[name]), now_s))
    while len(paces) < len(awake):
        if queue:
            name, message = queue.popleft()
            if name in awake:
                message = Gossip.model_validate_json(message.model_dump_json())
                act(name, awake[name].receive(message, now_s))
        else:
            name = min(awake, key=lambda each: awake[each].deadline_s)
            now_s = awake[name].deadline_s
            act(name, awake[name].tick(now_s))
    return paces


def peers_of(graph):
    return {name: Peer(name, graph) for name in graph.neighbours}


def test_the_worked_scores():
    views = {name: np.array(values, float)[:, None] for name, values in FEATURES.items()}
    held = {me: opinions({n: views[n] for n in PATH.neighbours[me] | {me}}) for me in "abc"}
    assert held["a"] == pytest.approx({"a": 0.6099, "b": 0.8033}, abs=1e-4)
    assert held["b"] == pytest.approx({"a": 0.4165, "b": 0.9016, "c": 0.3402}, abs=1e-4)
    assert held["c"] == pytest.approx({"b": 1, "c": 0.5011}, abs=1e-4)
    scores = [weighted_score({n: held[n][me] for n in held if me in held[n]}, PATH) for me in "abc"]
    assert scores == pytest.approx([0.5454, 0.9016, 0.4474], abs=1e-4)


def test_the_worked_case_with_the_papers_shares():
    peers = {name: Peer(name, PATH, Shares(1 / 6, 1 / 2)) for name in "abc"}
    paces = period(peers, PATH, FEATURES, 1)
    assert paces == {"a": (Pace.NORMAL, 1), "b": (Pace.SLOW, 1), "c": (Pace.FAST, 1)}


@pytest.mark.parametrize(
    ("count", "expected"), [(1, (0, 1, 0)), (2, (1, 0, 1)), (6, (1, 2, 3)), (13, (2, 5, 6))]
)
def test_shares(count, expected):
    paces = Counter(Shares(1 / 6, 1 / 2).paces({str(n): n for n in range(count)}).values())
    assert tuple(paces[pace] for pace in Pace) == expected


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 99), st.none() | st.integers(0, 60)), min_size=1, max_size=7)
)
def test_peers_on_any_tree_agree(cameras):
    names = [str(n) for n in range(len(cameras))]
    graph = Graph(names, [(names[n], names[cameras[n][0] % n]) for n in range(1, len(names))])
    peers = peers_of(graph)
    period(peers, graph, {name: (each[1],) for name, each in zip(names, cameras, strict=True)}, 1)
    assert all(peer.paces == peers["0"].paces and not peer.timeouts for peer in peers.values())
    slow = [name for name in names if peers["0"].paces[name] == Pace.SLOW]
    seeing = [name for name in names if cameras[int(name)][1] is not None]
    assert set(slow) <= set(seeing)
    assert len(slow) == (bool(seeing) and len(names) > 1)


def test_a_silent_neighbour_delays_a_few_periods_and_is_then_left_out():
    graph = Graph.complete("abc")
    peers = peers_of(graph)
    assert period(peers, graph, FEATURES, 1)["b"] == (Pace.SLOW, 1)
    assert period(peers, graph, FEATURES, 2, silent="b")["a"][1] == pytest.approx(
        2 + 3 * PATIENCE_S
    )
    later_s = 2 + HOLD_S
    paces = period(peers, graph, FEATURES, later_s, silent="b")
    assert sorted(paces.values()) == [(Pace.FAST, later_s), (Pace.SLOW, later_s)]
    period(peers, graph, FEATURES, later_s + 1)  # in which it hears of the others again
    assert period(peers, graph, FEATURES, later_s + 2)["b"][0] == Pace.SLOW


def test_strangers_are_ignored():
    peer = Peer("a", PATH)
    peer.begin(buffer("a", 0), 0)
    assert not peer.receive(Gossip(camera="c", step=0, buffer=buffer("c", 0)), 0).send
    assert peer.receive(Gossip(camera="b", step=0, buffer=buffer("b", 0)), 0).send


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: Graph("abc", ["ab"]), "no chain of neighbours links a with c"),
        (lambda: Graph("ab", ["ax"]), "not two cameras"),
        (lambda: Peer("x", PATH), "not in its own group"),
        (lambda: Shares(0.6, 0.6), "over 1"),
    ],
)
def test_bad_settings(make, complaint):
    with pytest.raises(TandemError, match=complaint):
        make()
