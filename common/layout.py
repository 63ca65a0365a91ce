"""What an operator draws on a camera's picture: lines, zones, masks and privacy masks.

Points are fractions of the picture, from its top left, so a layout outlasts a change of size.
"""

import math
from collections import Counter
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from common.topics import CameraName

MAX_SHAPES = 16  # of each kind
MAX_CORNERS = 48
SHORTEST_LINE = 0.005
SMALLEST_AREA = 0.005**2

# Face along a line, from its start to its end: "forward" crosses it from your left to your
# right. So forward is down the picture over a line drawn from left to right.
Direction = Literal["forward", "backward"]

Name = CameraName  # one line of 1 to 64 characters

# Rounded, so that the largest layout fits in one message.
_Coordinate = Annotated[float, Field(ge=0, le=1), AfterValidator(lambda share: round(share, 5))]
Point = tuple[_Coordinate, _Coordinate]


class _Drawn(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Line(_Drawn):
    """Counts the objects whose bottom centre passes between its ends."""

    name: Name
    start: Point
    end: Point

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if math.dist(self.start, self.end) < SHORTEST_LINE:
            raise ValueError("a line's ends must be apart")
        return self


class Region(_Drawn):
    """A polygon. The last corner joins the first."""

    name: Name
    corners: tuple[Point, ...] = Field(min_length=3, max_length=MAX_CORNERS)

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if cv2.contourArea(cv2.convexHull(np.array(self.corners, np.float32))) < SMALLEST_AREA:
            raise ValueError("a region's corners must enclose an area")
        return self


class Layout(_Drawn):
    """Names are unique within each kind."""

    lines: tuple[Line, ...] = Field(
        (), max_length=MAX_SHAPES, description="They count objects by class and direction."
    )
    zones: tuple[Region, ...] = Field(
        (), max_length=MAX_SHAPES, description="They give occupancy and dwell time."
    )
    masks: tuple[Region, ...] = Field(
        (), max_length=MAX_SHAPES, description="They raise no boxes and no keyframes."
    )
    privacy_masks: tuple[Region, ...] = Field(
        (), max_length=MAX_SHAPES, description="They are blanked before a picture is used or sent."
    )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for kind, shapes in self:
            for name, uses in Counter(shape.name for shape in shapes).items():
                if uses > 1:
                    raise ValueError(f"two {kind.replace('_', ' ')} are named {name!r}")
        return self
