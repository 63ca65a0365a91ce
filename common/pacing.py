"""What the cameras and coordinators of a fast-forwarding group tell each other."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from common.boxes import Floats
from common.messages.codec import Record

PERIOD_S = 1.0
HOLD_S = 3.5 * PERIOD_S  # how long a pace, buffer or score stands when no newer one comes
REACH = 4  # a look stands for this many frames on each side of it
WINDOW = 2 * REACH + 1
MAX_CAMERAS = 64
MAX_LOOKS = 256  # in one buffer
MAX_FEATURES = 4096


class Pace(StrEnum):
    SLOW = "slow"
    NORMAL = "normal"
    FAST = "fast"


class Coordination(StrEnum):
    NONE = "none"
    MFFNET = "mffnet"
    MFFNET_DQN = "mffnet-dqn"
    DMVF = "dmvf"


class Look(Record):
    """One frame that a camera examined. It has features only if it is worth keeping."""

    frame: PositiveInt
    time_s: float
    change: float = Field(ge=0, le=1)  # the share of the picture that is not background
    features: Annotated[tuple[float, ...], Field(max_length=MAX_FEATURES)] = ()

    @property
    def worth_keeping(self) -> bool:
        return bool(self.features)


class Buffer(Record):
    """What one camera saw in one period."""

    camera: str
    pace: Pace
    looks: Annotated[tuple[Look, ...], Field(max_length=MAX_LOOKS)] = ()
    earlier: Look | None = None  # the last look, if a stride spanned the whole period

    @model_validator(mode="after")
    def _one_kind_of_features(self) -> Self:
        if len({len(look.features) for look in self.looks} - {0}) > 1:
            raise ValueError("its looks have features of different lengths")
        return self

    @property
    def sightings(self) -> tuple[Look, ...]:
        """The looks that show what is in view as the period ends: none if it has gone."""
        looks = self.looks or ((self.earlier,) if self.earlier else ())
        if not looks or not looks[-1].worth_keeping:
            return ()
        return tuple(look for look in looks if look.worth_keeping)


def features_of(looks: Sequence[Look]) -> Floats:
    """A row for each look."""
    return np.array([look.features for look in looks], np.float32, ndmin=2)[: len(looks)]
