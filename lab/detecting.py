"""The edge's side of a replay: a real detector, or detections read from a file."""

import time
from collections.abc import Callable, Mapping

from common.boxes import Detections, Image
from common.frames import Frame
from common.pictures import decode_picture, encode_keyframe
from lab.replay import Detected

Detect = Callable[[Frame], Detected]


def with_detector(detect: Callable[[Image], Detections]) -> Detect:
    """The detector sees the keyframe as the edge would: shrunk and compressed."""

    def run(frame: Frame) -> Detected:
        jpeg = encode_keyframe(frame.colour())
        picture = decode_picture(jpeg)
        began_s = time.perf_counter()
        found = detect(picture)
        detection_s = time.perf_counter() - began_s
        width, height = frame.size
        in_source = found.scaled(width / picture.shape[1], height / picture.shape[0])
        return Detected(in_source, len(jpeg), detection_s)

    return run


def from_file(detections: Mapping[int, Detections], *, weigh: bool = True) -> Detect:
    """A frame with no entry has no objects. Without `weigh`, keyframes are not encoded."""

    def look_up(frame: Frame) -> Detected:
        uplink_bytes = len(encode_keyframe(frame.colour())) if weigh else 0
        return Detected(detections.get(frame.number, Detections()), uplink_bytes)

    return look_up
