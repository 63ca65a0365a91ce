"""The edge's side of learning on a real store, with the test as its clock and its cameras."""

import time
from itertools import count

import pytest
from sqlalchemy.orm import Session

from appliance.policies.learned import DETECT, INPUTS
from common.errors import TandemError
from common.messages.learning import (
    Assignment,
    Invitation,
    LearnerStatus,
    LearningStatus,
    LocalWeights,
    SteerLearning,
)
from common.settings.learning import LearningSettings
from edge.learning.federation import Federation
from edge.store import learning
from edge.store.cameras import forget_camera, save_camera
from edge.store.changes import latest_change
from edge.store.layouts import LayoutRow
from edge.store.rounds import rounds
from tests.support.brokers import wait_until
from tests.support.policies import EAGER, leaning_to

REST_S, LIMIT_S = 60, 30
BETTER = {"yard.mp4": (0.5, 0.6)}


class Stage:
    """Stands in for the link too. Cameras in `present` report every second, and obey."""

    connected = True

    def __init__(self, store):
        self.store, self.scores = store, BETTER
        self.present, self.orders, self.invitations = {}, {}, {}
        self._requests = count()
        self.start_edge()

    def start_edge(self, shipped=EAGER, inputs=INPUTS):
        settings = LearningSettings(round_every_s=REST_S, round_limit_s=LIMIT_S)
        self.edge = Federation(settings, self, self.store, shipped, inputs, self._replay)
        self.now_s = time.monotonic()

    def join(self, *names, **status):
        for name in names:
            save_camera(self.store, name, {})
            self.present[name] = {"inputs": INPUTS, "mode": "federated", "ready": True} | status
        self.wait(1)

    def publish(self, message):
        match message:
            case Assignment():
                self.orders[message.camera] = message.orders
            case Invitation():
                self.invitations[message.camera] = message
            case LearningStatus():
                self.status = message

    def send(self, message):
        self.edge.handlers()[type(message)](message, self.now_s)

    def wait(self, seconds):
        self.now_s += seconds
        for _ in range(2):
            self.now_s += 1
            for name, fields in self.present.items():
                orders = self.orders.get(name)
                version = orders and orders.version
                self.send(LearnerStatus(camera=name, orders=orders, version=version, **fields))
            self.edge.tick(self.now_s)

    def answer(self, *names):
        for name in names:
            invitation = self.invitations.pop(name)
            weights = [array * 1.01 for array in invitation.weights()]
            self.send(
                LocalWeights.holding(weights, camera=name, round=invitation.round, inputs=INPUTS)
            )

    def settle(self):
        wait_until(lambda: self.wait(0) or self.status.checking is None)
        self.wait(0)

    def hold_round(self):
        self.wait(REST_S)
        self.answer(*self.invitations)
        self.settle()

    def steer(self, action, request=None, **fields):
        request = request or str(next(self._requests))
        self.send(SteerLearning(action=action, request=request, **fields))
        self.wait(0)
        return self.status.replies[request]

    def count_on(self, name):
        with Session(self.store) as session, session.begin():
            session.add(LayoutRow(camera=name, shapes={"lines": [{"name": "kerb"}]}))

    def running(self):
        return {name: orders.version for name, orders in self.orders.items()}

    def _replay(self, live, candidate):
        if isinstance(self.scores, Exception):
            raise self.scores
        return self.scores


@pytest.fixture
def stage(store):
    return Stage(store)


def test_a_round_finishes_with_cameras_that_are_slow_absent_or_new(stage):
    stage.join("quick", "slow", "gone")
    stage.join("quiet", ready=False)
    stage.join("alone", mode="individual")
    stage.join("older", inputs="another layout")
    assert not stage.invitations
    stage.wait(REST_S)
    assert set(stage.invitations) == {"quick", "slow", "gone"}
    stage.answer("quick")
    del stage.present["gone"]
    stage.join("new")
    stage.wait(6)
    assert stage.status.round == 1
    stage.wait(LIMIT_S)
    stage.settle()
    [first] = rounds(stage.store, None, 9)
    assert first.cameras == {"quick": "averaged", "slow": "too slow", "gone": "absent"}
    assert stage.running()["new"] == stage.running()["slow"] == first.version == 2
    stage.answer("slow")
    stage.wait(REST_S)
    assert stage.status.refused == {"old round": 1}
    assert stage.invitations["new"].round == 2


def test_a_lost_invitation_is_repeated(stage):
    stage.join("a")
    stage.wait(REST_S)
    stage.invitations.clear()
    stage.wait(10)
    assert stage.invitations["a"].round == 1


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ({"a.mp4": (0.5, 0.9), "b.mp4": (0.5, 0.499)}, "worse"),
        (TandemError("no footage"), "unchecked"),
    ],
)
def test_a_version_that_does_not_pass_never_runs(stage, scores, verdict):
    stage.scores = scores
    stage.join("a")
    stage.hold_round()
    assert learning.versions(stage.store)[0].verdict == verdict
    assert stage.steer("pin", version=2) == "version 2 has not passed its replay"
    assert stage.running() == {"a": 1}


def test_a_camera_that_counts_keeps_its_version_until_it_is_accepted(stage):
    stage.count_on("gate")
    stage.join("gate", "yard")
    stage.hold_round()
    stage.start_edge()
    stage.wait(1)
    assert stage.running() == {"gate": 1, "yard": 2}
    assert (stage.orders["gate"].explores, stage.orders["yard"].explores) == (False, True)
    assert stage.steer("accept", version=1, camera="gate") == "the live version is 2, not 1"
    assert stage.steer("accept", version=2, camera="who") == "no camera of that name has joined"
    assert latest_change(stage.store, "gate", "policy") is None
    assert stage.steer("accept", version=2, camera="gate") is None
    stage.wait(0)
    assert stage.running() == {"gate": 2, "yard": 2}
    assert latest_change(stage.store, "gate", "policy") == "The policy changed to version 2."


def test_pause_pin_and_roll_back(stage):
    stage.join("a")
    assert stage.steer("roll back", version=1) == "there is no version before 1 to go back to"
    stage.hold_round()
    stage.hold_round()
    for _ in range(2):  # a repeated order acts once
        assert stage.steer("roll back", "twice", version=3) is None
        assert stage.running() == {"a": 2}

    stage.steer("pin", version=1)
    stage.hold_round()
    assert learning.versions(stage.store)[0].verdict == "passed"
    assert stage.running() == {"a": 1}

    stage.steer("unpin")
    stage.wait(REST_S)
    stage.steer("pause")
    assert rounds(stage.store, None, 1)[0].cameras == {"a": "called off"}
    stage.wait(10 * REST_S)
    assert stage.status.round is None
    assert stage.orders["a"].paused
    stage.steer("resume")
    stage.answer("a")
    stage.settle()
    assert stage.running() == {"a": 5}


def test_a_pin_made_during_a_replay_holds(stage):
    candidate = learning.add_candidate(stage.store, EAGER, INPUTS, 1)
    stage.steer("pin", version=1)
    learning.judge(stage.store, candidate, BETTER)
    assert learning.standing(stage.store).live == 1


def test_an_edge_that_died_in_a_replay_starts_on_the_last_good_version(stage):
    stage.join("a")
    stage.hold_round()
    learning.add_candidate(stage.store, EAGER, INPUTS, 2)
    stage.start_edge()
    assert learning.versions(stage.store)[0].verdict == "unchecked"
    assert learning.standing(stage.store).live == 2


def test_an_upgrade_to_other_inputs_moves_even_a_pinned_camera_that_counts(stage):
    stage.count_on("gate")
    stage.join("gate")
    stage.steer("pin", version=1)
    stage.start_edge(leaning_to(DETECT, inputs="next"), "next")
    stage.wait(1)
    assert stage.running() == {"gate": 2}
    assert "takes the inputs" in stage.steer("pin", version=1)


def test_a_round_starts_a_little_nearer_the_shipped_policy_than_the_live_version(stage):
    stage.join("a")
    stage.hold_round()
    stage.wait(REST_S)
    assert stage.invitations["a"].weights()[1][DETECT] == pytest.approx(1.009)


@pytest.mark.parametrize(("pinned", "version"), [(False, 3), (True, 2)])
def test_an_upgrades_policy_replaces_what_was_learned_unless_that_is_pinned(stage, pinned, version):
    stage.join("a")
    stage.hold_round()
    if pinned:
        stage.steer("pin", version=2)
    stage.start_edge(leaning_to(DETECT, strength=5))
    stage.wait(1)
    assert stage.running() == {"a": version}


def test_old_versions_make_way_except_those_in_use(stage, monkeypatch):
    monkeypatch.setattr(learning, "KEPT_OF_EACH_VERDICT", 2)
    stage.join("gate", "gone")
    stage.hold_round()
    stage.count_on("gate")
    del stage.present["gone"]
    forget_camera(stage.store, "gone")
    for _ in range(5):
        stage.hold_round()
    assert [version.id for version in learning.versions(stage.store)] == [7, 6, 5, 2, 1]
    assert learning.assignments(stage.store) == {"gate": 2}
