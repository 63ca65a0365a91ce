"""The cycle of learning: rest, hold a round, replay its average, and roll out what passes."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from sqlalchemy import Engine

from common.errors import TandemError
from common.fedavg import faded
from common.link import Link
from common.messages.learning import LearnerStatus, LearningStatus, LocalWeights, SteerLearning
from common.messages.status import CameraStatus
from common.parts import Handlers, Part
from common.settings.learning import LearningSettings
from edge.learning.rollout import Rollout
from edge.learning.round import OLD_ROUND, Round
from edge.store import learning as versions
from edge.store.learning import Scores
from edge.store.rounds import close_round, open_round
from models.qfile import export, weights_of

log = logging.getLogger(__name__)

# Scores the live version and a candidate, taking its time, or raises a `TandemError`.
Replay = Callable[[bytes, bytes], Scores]

TURN_S = 1.0
INVITE_AGAIN_S = 10.0
KEPT_REPLIES = 32


@dataclass
class _Open:
    round: Round
    base: int
    opened_s: float
    invited_s: dict[str, float] = field(default_factory=dict)


class Federation(Part):
    """`shipped` is the policy that came with Tandem, and `inputs` names its layout."""

    def __init__(
        self,
        settings: LearningSettings,
        link: Link,
        store: Engine,
        shipped: bytes,
        inputs: str,
        replay: Replay,
    ) -> None:
        self._settings, self._link, self._store = settings, link, store
        self._inputs, self._replay = inputs, replay
        versions.install_shipped(store, shipped, inputs)
        self._shipped = weights_of(shipped)
        self._rollout = Rollout(link, store)
        self._open: _Open | None = None
        self._check: tuple[int, Future[Scores]] | None = None
        self._rested_s = time.monotonic() + settings.round_every_s
        self._turn_due_s = 0.0
        self._rounds = 0
        self._refused: Counter[str] = Counter()
        self._replies: dict[str, str | None] = {}
        self._rewards: dict[str, tuple[float, int]] = {}  # a mean, and of how many

    def handlers(self) -> Handlers:
        return {
            LearnerStatus: self._rollout.hear,
            CameraStatus: self._note_reward,
            LocalWeights: self._take_weights,
            SteerLearning: self._steer,
        }

    def tick(self, now_s: float) -> None:
        if now_s < self._turn_due_s:
            return
        self._turn_due_s = now_s + TURN_S
        if (check := self._check) and check[1].done():
            self._check, self._rested_s = None, now_s + self._settings.round_every_s
            self._judge(*check)
        self._rollout.refresh()
        if not (self._open or self._check or self._rollout.standing.paused):
            self._open_round(now_s)
        if self._open:
            self._attend(self._open, now_s)
        if self._link.connected:
            self._link.publish(self._status(now_s))

    def _status(self, now_s: float) -> LearningStatus:
        return LearningStatus(
            inputs=self._inputs,
            round=self._open.round.number if self._open else None,
            checking=self._check[0] if self._check else None,
            next_round_in_s=max(self._rested_s - now_s, 0),
            rounds=self._rounds,
            refused=self._refused,
            replies=self._replies,
        )

    def _able(self, now_s: float) -> dict[str, LearnerStatus]:
        return {
            camera: status
            for camera, status in self._rollout.present(now_s).items()
            if status.mode == "federated" and status.inputs == self._inputs
        }

    def _open_round(self, now_s: float) -> None:
        ready = [camera for camera, status in self._able(now_s).items() if status.ready]
        if now_s < self._rested_s or not ready:
            return
        live = self._rollout.standing.live
        rewards = {camera: mean for camera, (mean, _) in self._rewards.items()}
        number = open_round(self._store, live, rewards)
        base = faded(weights_of(versions.model_of(self._store, live)), self._shipped)
        self._open = _Open(Round(number, base, self._inputs, ready), live, now_s)
        self._rewards.clear()

    def _attend(self, current: _Open, now_s: float) -> None:
        round_, able, standing = current.round, self._able(now_s), self._rollout.standing
        round_.settle(round_.awaited - able.keys(), "absent")
        if now_s - current.opened_s > self._settings.round_limit_s:
            round_.settle(round_.awaited, "too slow")
        called_off = standing.paused or standing.live != current.base
        if called_off:
            round_.settle({*round_.awaited, *round_.results}, "called off")
        for camera in round_.awaited:
            is_due = now_s - current.invited_s.get(camera, -math.inf) >= INVITE_AGAIN_S
            if is_due and able[camera].round != round_.number:
                current.invited_s[camera] = now_s
                self._link.publish(round_.invitation(camera))
        if round_.awaited:
            return
        self._open, self._rested_s = None, now_s + self._settings.round_every_s
        self._rounds += 1
        candidate = None
        if not called_off and (average := round_.average()):
            candidate = self._start_check(export(average, self._inputs), current.base)
        close_round(
            self._store,
            round_.number,
            duration_s=now_s - current.opened_s,
            version=candidate,
            cameras=round_.results,
        )

    def _start_check(self, model: bytes, parent: int) -> int:
        candidate = versions.add_candidate(self._store, model, self._inputs, parent)
        live, scores = versions.model_of(self._store, parent), Future[Scores]()

        def check() -> None:
            try:
                scores.set_result(self._replay(live, model))
            except Exception as error:
                scores.set_exception(error)

        # Not an executor's thread, which the edge would have to wait for as it stops.
        threading.Thread(target=check, name="replay", daemon=True).start()
        self._check = candidate, scores
        return candidate

    def _judge(self, candidate: int, scores: Future[Scores]) -> None:
        if error := scores.exception():
            log.warning("version %d was not replayed, so it is not used: %s", candidate, error)
            versions.judge(self._store, candidate, {}, str(error))
        else:
            versions.judge(self._store, candidate, scores.result())

    def _take_weights(self, offered: LocalWeights, _: float) -> None:
        if refusal := self._open.round.offer(offered) if self._open else OLD_ROUND:
            self._refused[refusal] += 1
            log.warning("refused the weights of %r: %s", offered.camera, refusal)

    def _note_reward(self, status: CameraStatus, _: float) -> None:
        if status.reward is not None and self._rollout.knows(status.camera):
            mean, count = self._rewards.get(status.camera, (0, 0))
            mean = mean * (count / (count + 1)) + status.reward / (count + 1)
            self._rewards[status.camera] = mean, count + 1

    def _steer(self, order: SteerLearning, _: float) -> None:
        if order.request and order.request in self._replies:
            return  # repeated by a sender that has not yet heard the reply
        refusal = None
        try:
            versions.steer(self._store, order, self._inputs)
        except TandemError as error:
            refusal = str(error)
            log.warning("refused an order to %s: %s", order.action, error)
        replies = [*self._replies.items(), (order.request, refusal)]
        self._replies, self._turn_due_s = dict(replies[-KEPT_REPLIES:]), 0
