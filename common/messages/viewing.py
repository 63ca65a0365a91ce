"""Pictures for people. They flow only while someone watches."""

from common.messages.boxes import Boxes
from common.messages.codec import CameraMessage
from common.messages.detection import Session
from common.topics import Topic

LEASE_S = 5.0


class Watch(CameraMessage):
    """Asks for a camera's pictures for the next `LEASE_S`. Repeat it to keep them coming."""

    topic = Topic.WATCH


class Preview(CameraMessage):
    """A live frame with its tracks. The tail is the picture, as JPEG."""

    topic = Topic.PREVIEW

    frame: int
    boxes: Boxes
    known: bool = True  # False when the camera cannot tell what is there, as with the edge away


class Detected(CameraMessage):
    """The last keyframe that was detected, with its sure boxes. The tail is its JPEG."""

    topic = Topic.DETECTED

    session: Session
    frame: int
    boxes: Boxes
    detection_s: float
