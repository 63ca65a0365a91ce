"""A camera's question and the edge's answer."""

from typing import Annotated, Literal

from pydantic import Field

from common.boxes import SURE_SCORE
from common.messages.boxes import Boxes, Fraction
from common.messages.codec import CameraMessage, Count
from common.topics import Topic

# Drawn anew each time a camera starts, since its frame numbers then start again.
Session = Annotated[str, Field(max_length=32)]

Seconds = Annotated[float, Field(ge=0, le=1e6)]  # bounded, so that sums of them stay finite

Refusal = Literal["queue full", "too old", "bad picture", "detector failed"]


class Keyframe(CameraMessage):
    """The tail is the picture, as JPEG."""

    topic = Topic.KEYFRAME

    session: Session
    frame: Count
    class_ids: tuple[int, ...] = Field(max_length=100)  # the only ones worth answering with


class KeyframeAnswer(CameraMessage):
    """With a `refusal` there is no answer; without one, no boxes means that nothing is there."""

    topic = Topic.ANSWER

    session: Session
    frame: Count
    refusal: Refusal | None = None
    boxes: Boxes = ()
    sure_score: Fraction = SURE_SCORE
    waiting_s: Seconds = 0  # in the edge's queue
    detection_s: Seconds = 0
    queue_length: Count = 0
