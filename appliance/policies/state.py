"""What a policy sees of a frame."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class State:
    """LTED-Ada's state (equations 14 to 17 and 24), then what Tandem adds to it."""

    offset_x_px: float = 0  # how far tracked points are from where they were in the last keyframe
    offset_y_px: float = 0
    frames_since_keyframe: int = 0
    local_queue: int = 0
    edge_queue: int = 0
    transfer_bytes_per_s: float = 0  # both ways: a camera can time only the round trip

    alpha: float = 1
    beta: float = 1
    frame_interval_s: float = 0.04
    handling_s: float = 0  # what recent keyframes took, queues aside
    waiting_s: float = 0  # what a keyframe sent now should expect to spend in queues
    since_keyframe_s: float = 0
    in_flight: int = 0
    backlog_s: float = 0  # how long those will keep the detector busy

    objects: int = 0
    travel: float = 0  # how far boxes have moved since the last keyframe, in their own sizes
    lost: float = 0  # the share of points lost since then, summed over seconds
    at_border: float = 0  # the share of boxes that touch the picture's edge
    crowding: float = 0  # the share of the average box that a nearer one covers
    doubtful: int = 0  # tracks that the last answer left unconfirmed
    departed: int = 0  # tracks let go since the last keyframe
    movement: float = 0  # the share of the picture that moves outside every box
    new_movement: float = 0  # the part of it that the last keyframe did not show
    stir_s: float = 0  # that part, summed over the seconds since
    box_area: float = 0  # the share of the picture in boxes
    disagreement: float = 0  # between the tracks and the last answer
    drift_per_s: float = 0  # how fast disagreement has lately been building up


class Policy(Protocol):
    def wants_keyframe(self, state: State) -> bool: ...
