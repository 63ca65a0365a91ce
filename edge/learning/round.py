"""One round of FedAvg. It owns no socket or clock."""

from collections.abc import Collection, Iterable

import numpy as np

from common.fedavg import distance, fedavg
from common.messages.codec import BadMessageError
from common.messages.learning import Invitation, LocalWeights
from models.qnetwork import Weights

# How far weights may move in a round, as a share of the length of those that were handed out.
LONGEST_MOVE = 0.2
AVERAGED, OLD_ROUND = "averaged", "old round"


class Round:
    """`results` says what has come of each camera that is no longer awaited."""

    def __init__(self, number: int, base: Weights, inputs: str, cameras: Iterable[str]) -> None:
        self.number = number
        self.awaited = set(cameras)
        self.results: dict[str, str] = {}
        self._base, self._inputs = base, inputs
        self._taken: list[Weights] = []

    def invitation(self, camera: str) -> Invitation:
        return Invitation.holding(self._base, camera=camera, round=self.number, inputs=self._inputs)

    def offer(self, offered: LocalWeights) -> str | None:
        """Take a camera's weights, or say why not. Each camera has one try."""
        if offered.round != self.number:
            return OLD_ROUND
        if offered.camera not in self.awaited:
            return "not awaited"
        refusal = self._fault(offered)
        self.settle([offered.camera], refusal or AVERAGED)
        if not refusal:
            self._taken.append(offered.weights())
        return refusal

    def settle(self, cameras: Collection[str], result: str) -> None:
        """Wait no longer for these."""
        self.results |= dict.fromkeys(cameras, result)
        self.awaited = self.awaited.difference(cameras)

    def average(self) -> Weights | None:
        """Every camera counts alike, as in LTED-Ada, so none can claim a larger say."""
        return fedavg(self._taken) if self._taken else None

    def _fault(self, offered: LocalWeights) -> str | None:
        shapes = tuple(array.shape for array in self._base)
        if (offered.inputs, offered.shapes) != (self._inputs, shapes):
            return "wrong shape"
        try:
            weights = offered.weights()
        except BadMessageError:
            return "wrong shape"
        if not all(np.isfinite(array).all() for array in weights):
            return "not finite"
        return "outsized" if distance(weights, self._base) > LONGEST_MOVE else None
