"""What an operator may change on a running camera."""

import re
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from common.classes import CLASS_NAMES, DEFAULT_CLASSES, class_ids
from common.errors import TandemError

LEAST_PRICE, MOST_PRICE = 0.1, 50.0

# Alpha and beta, by name.
PRESETS = {"accurate": (1.0, 1.0), "balanced": (4.0, 4.0), "frugal": (20.0, 20.0)}

POLICIES = "ada, individual, detect, track, parallel, interval:FRAMES, deviation:PIXELS, random:P"
_POLICY = re.compile(
    r"ada|individual|detect|track|parallel|interval:[1-9][0-9]{0,8}"
    r"|deviation:[0-9]{1,6}(\.[0-9]{1,6})?|random:(0?\.[0-9]{1,9}|[01](\.0)?)"
)


class Controls(BaseModel):
    """A change to any of these acts on the next frame."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    alpha: float = Field(
        PRESETS["balanced"][0],
        ge=LEAST_PRICE,
        le=MOST_PRICE,
        description="The price of using the edge. Higher sends fewer keyframes.",
    )
    beta: float = Field(
        PRESETS["balanced"][1],
        ge=LEAST_PRICE,
        le=MOST_PRICE,
        description="The price of waiting in queues. Higher backs off sooner from a busy edge.",
    )
    policy: str = Field("ada", description=f"What chooses keyframes: one of {POLICIES}.")
    classes: tuple[str, ...] = Field(
        DEFAULT_CLASSES,
        min_length=1,
        max_length=len(CLASS_NAMES),
        description="The COCO classes to track.",
    )
    max_keyframes_per_s: float | None = Field(
        None, ge=0.001, description="A cap on keyframes a second that holds under every policy."
    )
    max_uplink_kbit_per_s: float | None = Field(
        None, ge=1, description="A cap on the keyframes' data rate that holds under every policy."
    )

    @field_validator("policy")
    @classmethod
    def _known_policy(cls, policy: str) -> str:
        policy = policy.strip().lower()
        if not _POLICY.fullmatch(policy):
            raise ValueError(f"unknown policy {policy!r}; choose one of {POLICIES}")
        return policy

    @field_validator("classes")
    @classmethod
    def _known_classes(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(CLASS_NAMES[number] for number in dict.fromkeys(class_ids(names)))
        except TandemError as error:
            raise ValueError(str(error)) from None

    def changed(self, **changes: object) -> Self:
        """A copy with `changes`, checked like a new one."""
        return self.model_validate(self.model_dump() | changes)
