"""A frame, as sources hand it to the camera."""

from collections.abc import Callable
from dataclasses import dataclass

from common.boxes import Image


@dataclass(frozen=True)
class Frame:
    """One upright picture. Colour is made on request: tracking needs only the grey."""

    number: int  # from 1, and never reused by one source
    time_s: float  # always rising: from 0 in a recording, the monotonic clock when live
    grey: Image
    colour: Callable[[], Image]

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.grey.shape[1], self.grey.shape[0]
