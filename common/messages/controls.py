"""The operator's changes to a camera's controls: dashboard to edge, and edge to camera.

Only the changed controls travel and are stored. The rest stay as the camera's file has them.
"""

from collections.abc import Mapping

from pydantic import JsonValue, ValidationError

from common.controls import Controls
from common.errors import TandemError
from common.messages.codec import CameraMessage
from common.topics import Topic
from common.validation import explain


class ChangeControls(CameraMessage):
    """Asks the edge to store new values for some fields of `Controls`."""

    topic = Topic.CHANGE_CONTROLS

    changes: dict[str, JsonValue]


class Overrides(CameraMessage):
    """Every control that the operator has set. The edge repeats it until the camera has it."""

    topic = Topic.OVERRIDES

    values: dict[str, JsonValue]


class ForgetCamera(CameraMessage):
    """Asks the edge to drop a silent camera from its list, with its overrides. Its counts stay."""

    topic = Topic.FORGET_CAMERA


def overridden(controls: Controls, values: Mapping[str, JsonValue]) -> Controls:
    """`controls` with `values` in place of its own, or a `TandemError` that says why not."""
    if not values:
        return controls
    try:
        return Controls.model_validate({**controls.model_dump(), **values})
    except ValidationError as error:
        raise TandemError(explain(error)) from None
