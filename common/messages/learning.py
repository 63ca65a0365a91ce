"""Federated learning. Weights travel as bare float32 numbers, and policies as ONNX."""

import hashlib
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StringConstraints

from common.boxes import Floats
from common.messages.codec import BadMessageError, CameraMessage, Count, Message, Record
from common.topics import CameraName, Topic

Word = Annotated[str, StringConstraints(max_length=64)]
Shape = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(max_length=2)]
Mode = Literal["federated", "individual", "rule"]
Action = Literal["pause", "resume", "pin", "unpin", "roll back", "accept"]


def digest_of(model: bytes) -> str:
    return hashlib.sha256(model).hexdigest()


class _Weights(CameraMessage):
    round: Count
    inputs: Word  # names the layout of the network's inputs
    shapes: tuple[Shape, ...] = Field(max_length=32)

    @classmethod
    def holding(cls, weights: Sequence[Floats], **fields: Any) -> Self:
        tail = b"".join(array.astype("<f4").tobytes() for array in weights)
        return cls(shapes=tuple(array.shape for array in weights), tail=tail, **fields)

    def weights(self) -> list[Floats]:
        ends = np.cumsum([0, *map(math.prod, self.shapes)])
        if len(self.tail) != 4 * ends[-1]:
            raise BadMessageError(f"{len(self.tail)} bytes do not fill weights of these shapes")
        pieces = np.split(np.frombuffer(self.tail, "<f4"), ends[1:])[:-1]
        return [piece.reshape(shape) for piece, shape in zip(pieces, self.shapes, strict=True)]


class Invitation(_Weights):
    """Asks a camera to learn from these weights, and to send back what it arrives at."""

    topic = Topic.ROUND


class LocalWeights(_Weights):
    topic = Topic.LOCAL_WEIGHTS


class Orders(Record):
    """What the edge wants of one camera."""

    version: Count
    digest: Word
    paused: bool = False
    explores: bool = False


class Assignment(CameraMessage):
    """The orders, with the version's ONNX file as the tail. Repeated until the camera has them."""

    topic = Topic.POLICY

    orders: Orders


class LearnerStatus(CameraMessage):
    topic = Topic.LEARNER_STATUS

    inputs: Word
    mode: Mode
    orders: Orders | None = None  # as last received
    version: Count | None = None  # loaded; None is the policy that came with the camera
    problem: str | None = Field(None, max_length=500)  # why the ordered version is not loaded
    answers: Count = 0  # not yet learned from
    ready: bool = False  # whether those are enough for a round
    round: Count | None = None  # that it is working on
    own_rounds: Count = 0  # of learning alone, since it started


class SteerLearning(Message):
    """`pin` and `roll back` need a version. `accept` needs a version and a camera."""

    topic = Topic.STEER_LEARNING

    action: Action
    version: Count | None = None
    camera: CameraName | None = None
    request: Word = ""  # comes back in `LearningStatus.replies`


class LearningStatus(Message):
    """Counts run from the edge's start."""

    topic = Topic.LEARNING_STATUS

    inputs: Word
    round: Count | None = None  # that is open
    checking: Count | None = None  # the version that is being replayed
    next_round_in_s: float = 0
    rounds: Count = 0
    refused: dict[str, Count] = Field(default_factory=dict)  # cameras' weights, by cause
    replies: dict[str, str | None] = Field(default_factory=dict)  # why not, or None for "done"
