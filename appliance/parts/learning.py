"""The camera's side of learning. The loop only takes notes; two threads load and learn."""

import importlib
import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial

import numpy as np

from appliance.core import Outcome, Step
from appliance.learning.diary import Diary
from appliance.learning.exploration import Explorer
from appliance.learning.lesson import take_lesson
from appliance.learning.shelf import Loaded, Shelf, load, load_assigned
from appliance.parts import CameraPart, Rig
from appliance.policies.experience import Stretch
from appliance.policies.learned import INPUTS, SHIPPED_POLICY
from common.errors import TandemError
from common.fedavg import faded
from common.frames import Frame
from common.messages.learning import (
    Assignment,
    Invitation,
    LearnerStatus,
    LocalWeights,
    Mode,
    Orders,
)
from common.parts import Handlers
from models.qfile import export, weights_of
from models.qnetwork import Weights

log = logging.getLogger(__name__)

STATUS_EVERY_S = 1.0
ALONE_EVERY_S = 600.0
REST_S = 0.01  # after each step of learning, which leaves the interpreter to the loop
_MODES: dict[str, Mode] = {"ada": "federated", "individual": "individual"}


def parts(rig: Rig) -> list[CameraPart]:
    return [Learning(rig)]


class Learning(CameraPart):
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._shelf = Shelf(rig.settings.own_folder(), rig.name)
        self._diary = Diary()
        self._orders: Orders | None = None
        self._version: int | None = None
        self._problem: str | None = None
        if kept := self._shelf.assigned():
            self._orders, self._version = kept[0].orders, kept[0].orders.version
        self._shared = kept[1] if kept else load(SHIPPED_POLICY.read_bytes())
        self._own = self._shelf.own()
        self._explorer = Explorer(self._shared.policy)

        self._threads = ThreadPoolExecutor(2, "learning")
        self._closing = threading.Event()
        self._newest: Assignment | None = None  # waits its turn; a newer one replaces it
        # Each thread's work ends in a function for the loop to call.
        self._loading: Future[Callable[[], None]] | None = None
        self._lesson: Future[Callable[[], None]] | None = None
        self._round: int | None = None
        self._own_rounds = 0
        self._alone_since_s = time.monotonic()
        self._status_due_s = 0.0

    def handlers(self) -> Handlers:
        return {Assignment: self._take_orders, Invitation: self._join_round}

    def admit(self, frame: Frame) -> Frame:
        # Before every frame, because a change of `controls.policy` resets the camera's policy.
        if self._mode != "rule":
            self._explorer.policy = self._running.policy
            self._explorer.explores = self._explores
            self._rig.camera.policy = self._explorer
        return frame

    def on_step(self, frame: Frame, step: Step) -> None:
        if self._learns:
            self._diary.note_step(step, frame.time_s)

    def on_outcome(self, outcome: Outcome) -> None:
        self._diary.note_outcome(outcome)

    def tick(self, now_s: float) -> None:
        if (done := self._loading) and done.done():
            self._loading = None
            done.result()()
        if (done := self._lesson) and done.done():
            self._lesson = self._round = None
            done.result()()
        if self._newest and not self._loading:
            self._loading, self._newest = self._threads.submit(self._load, self._newest), None
        if self._mode == "individual":
            self._study_alone(now_s)
        if now_s >= self._status_due_s and self._rig.link.connected:
            self._status_due_s = now_s + STATUS_EVERY_S
            self._rig.link.publish(self._status())

    def close(self) -> None:
        self._closing.set()
        self._threads.shutdown()

    @property
    def _mode(self) -> Mode:
        return _MODES.get(self._rig.camera.controls.policy, "rule")

    @property
    def _learns(self) -> bool:
        return self._mode != "rule" and not (self._orders and self._orders.paused)

    @property
    def _explores(self) -> bool:
        return bool(self._orders and self._orders.explores)

    @property
    def _running(self) -> Loaded:
        return self._own if self._own and self._mode == "individual" else self._shared

    def _status(self) -> LearnerStatus:
        return LearnerStatus(
            camera=self._rig.name,
            inputs=INPUTS,
            mode=self._mode,
            orders=self._orders,
            version=self._version,
            problem=self._problem,
            answers=self._diary.new_answers,
            ready=self._diary.ready,
            round=self._round,
            own_rounds=self._own_rounds,
        )

    def _study_alone(self, now_s: float) -> None:
        # Only this mode needs onnx. Its import, in a lesson's thread, would starve the loop.
        importlib.import_module("onnx")
        is_due = now_s - self._alone_since_s >= ALONE_EVERY_S and self._diary.ready
        # No replay checks what it learns, so it stands still wherever exploring must.
        if is_due and self._explores and not self._lesson:
            self._alone_since_s = now_s
            lesson = partial(self._learn_alone, self._running, self._diary.read())
            self._lesson = self._threads.submit(lesson)

    def _take_orders(self, assignment: Assignment, _: float) -> None:
        if assignment.orders != self._orders or self._loading:
            self._newest = assignment

    def _load(self, assignment: Assignment) -> Callable[[], None]:
        try:
            loaded = load_assigned(assignment)
        except TandemError as error:
            return partial(self._refuse, assignment.orders, str(error))
        self._shelf.keep_assigned(assignment)
        return partial(self._obey, assignment.orders, loaded)

    def _obey(self, orders: Orders, loaded: Loaded) -> None:
        self._orders, self._version, self._problem = orders, orders.version, None
        self._shared, self._status_due_s = loaded, 0

    def _refuse(self, orders: Orders, problem: str) -> None:
        log.error("version %d of the policy is not used: %s", orders.version, problem)
        self._orders, self._problem = orders, problem[:500]

    def _join_round(self, invitation: Invitation, _: float) -> None:
        fits = self._mode == "federated" and invitation.inputs == INPUTS
        if fits and self._learns and not self._lesson:
            stretches = self._diary.read()
            self._lesson = self._threads.submit(self._learn_for_round, invitation, stretches)
            self._round, self._status_due_s = invitation.round, 0

    def _learn_for_round(
        self, invitation: Invitation, stretches: Iterable[Stretch]
    ) -> Callable[[], None]:
        weights = self._learn(invitation.weights(), stretches)
        fields = invitation.model_dump(include={"camera", "round", "inputs"})
        return partial(self._hand_in, LocalWeights.holding(weights, **fields))

    def _hand_in(self, weights: LocalWeights) -> None:
        self._rig.link.publish(weights)  # if they are lost, the edge invites again

    def _learn_alone(self, start: Loaded, stretches: Iterable[Stretch]) -> Callable[[], None]:
        base = faded(weights_of(start.model), weights_of(SHIPPED_POLICY.read_bytes()))
        weights = self._learn(base, stretches)
        if not all(np.isfinite(array).all() for array in weights):
            raise TandemError("learning gave weights that are not finite, so they are not used")
        own = load(export(weights, INPUTS))
        self._shelf.keep_own(own)
        return partial(self._adopt, own)

    def _adopt(self, own: Loaded) -> None:
        self._own = own
        self._own_rounds += 1

    def _learn(self, start: Weights, stretches: Iterable[Stretch]) -> Weights:
        return take_lesson(start, stretches, np.random.default_rng(), self._rest)

    def _rest(self) -> None:
        if self._closing.wait(REST_S):
            raise CancelledError
