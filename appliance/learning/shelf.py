"""The policies that a camera keeps on its disk, so that a restart does not change them."""

import logging
from dataclasses import dataclass
from pathlib import Path

from appliance.policies import State
from appliance.policies.learned import LearnedPolicy
from common.errors import TandemError
from common.files import replacing
from common.messages.learning import Assignment, digest_of
from common.topics import Topic
from models.runtime import first_line

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    model: bytes
    policy: LearnedPolicy


def load(model: bytes) -> Loaded:
    """Tried once here, since a policy that failed on a frame would stop the camera."""
    policy = LearnedPolicy(model)
    try:
        policy.wants_keyframe(State())
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise TandemError(f"this policy does not run: {first_line(error)}") from None
    return Loaded(model, policy)


def load_assigned(assignment: Assignment) -> Loaded:
    if digest_of(assignment.tail) != assignment.orders.digest:
        raise TandemError("this policy is damaged")
    return load(assignment.tail)


class Shelf:
    def __init__(self, folder: Path, camera: str) -> None:
        self._assigned, self._own = folder / "policy", folder / "individual.onnx"
        self._topic = Topic.POLICY.path(camera)

    def assigned(self) -> tuple[Assignment, Loaded] | None:
        try:
            assignment = Assignment.decode(self._topic, self._assigned.read_bytes())
            return assignment, load_assigned(assignment)
        except (OSError, TandemError) as error:
            _pass_over(self._assigned, error)
            return None

    def own(self) -> Loaded | None:
        try:
            return load(self._own.read_bytes())
        except (OSError, TandemError) as error:
            _pass_over(self._own, error)
            return None

    def keep_assigned(self, assignment: Assignment) -> None:
        _write(self._assigned, assignment.encode())

    def keep_own(self, own: Loaded) -> None:
        _write(self._own, own.model)


def _pass_over(file: Path, error: Exception) -> None:
    if not isinstance(error, FileNotFoundError):
        log.warning("the policy in %s is not used: %s", file, error)


def _write(file: Path, content: bytes) -> None:
    try:
        with replacing(file) as scratch:
            scratch.write_bytes(content)
    except (OSError, TandemError) as error:
        log.error("the policy runs, but will be lost in a restart: %s", error)
