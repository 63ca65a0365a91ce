"""The pacer: frames and the time go in; which to look at, and each period's buffer, come out.

It owns no socket, file or clock, so the daemon, `tandem summarize` and the trainer drive one
object. Ask `wants` about every frame, show it those that it wants, and call `close_period`
every `PERIOD_S`.
"""

import math
import zlib
from collections import deque
from dataclasses import dataclass
from typing import Self

import numpy as np

from appliance.fastforward.agent import REST, Agent
from appliance.fastforward.change import Background, Change
from common.boxes import Floats
from common.frames import Frame
from common.pacing import HOLD_S, MAX_LOOKS, WINDOW, Buffer, Look, Pace
from common.similarity import DECAY, rescaled

SIGNS = 8  # the length of the state, without an embedding
LONE_REST_S = 1.5
TURN_FRAMES = 25  # a quiet group looks this often, one camera at a time
TURN_S = (1.0, 2.0)  # but within these bounds
LONGEST_REST_S = 4.0
TOO_SOON_S = 0.5  # a turn this close after a look may be passed over


@dataclass(frozen=True)
class Turn:
    """When a resting camera looks: every `rest_s`, at `phase` of the way through."""

    rest_s: float
    phase: float

    @classmethod
    def alone(cls, camera: str, rest_s: float | None = None) -> Self:
        return cls(rest_s or LONE_REST_S, zlib.crc32(camera.encode()) / 2**32)

    @classmethod
    def in_group(
        cls, place: int, cameras: int, rest_s: float | None = None, fps: float = TURN_FRAMES
    ) -> Self:
        """All of a group must give the same `fps`, or their turns drift apart."""
        turn_s = float(np.clip(TURN_FRAMES / fps, *TURN_S))
        usual_s = min(cameras * turn_s, LONGEST_REST_S) if cameras > 1 else LONE_REST_S
        return cls(rest_s or usual_s, place / cameras)

    def after(self, time_s: float) -> float:
        return (math.ceil(time_s / self.rest_s - self.phase) + self.phase) * self.rest_s


class Pacer:
    def __init__(self, camera: str, agent: Agent, fps: float, turn: Turn | None = None) -> None:
        self.camera = camera
        self.fps = fps  # a live camera keeps it up to date
        self.turn = turn or Turn.alone(camera)
        self.clock_offset_s = 0.0  # added to frame times, gives the clock that the group shares
        self.pace = Pace.NORMAL
        self.state: Floats = np.zeros(0, np.float32)  # what the agent saw at the last look
        self.dropped = 0  # the oldest looks, of periods that outgrew a buffer
        self._agent = agent
        self._background = Background()
        self._looks: deque[Look] = deque(maxlen=MAX_LOOKS)
        self._last: Look | None = None
        self._strides: dict[Pace, float] = {}
        self._due_s = self._paced_s = self._seen_s = -math.inf
        self._bustle = 0.0

    @property
    def due_s(self) -> float:
        """The first frame from this time on is wanted."""
        return self._due_s - 0.5 / self.fps

    def wants(self, time_s: float) -> bool:
        return time_s >= self.due_s

    def look(self, frame: Frame) -> Look:
        """Examine a frame, and choose the next. The look says if it is worth keeping."""
        change = self._background.compare(frame.colour(), frame.time_s)
        embedding = self._agent.embed(frame) if self._agent.embed else None
        self.state = self._state(change, embedding, frame.time_s)
        self._strides = self._agent.strides(self.state)
        features: list[float] = []
        if change.share and not (self._agent.selective and self._strides[Pace.NORMAL] == REST):
            appearance = change.colours if embedding is None else embedding
            features = rescaled(appearance).astype(float).round(1).tolist()
        look = Look(
            frame=frame.number,
            time_s=frame.time_s,
            change=round(change.share, 4),
            features=tuple(features),
        )
        # A first look has nothing to be compared with, so the second follows it closely.
        first, self._last = self._last is None and not self._agent.preset.paper, look
        self._due_s = self._landing_s(look, 0 if first else self._strides[self.pace])
        self.dropped += len(self._looks) == MAX_LOOKS
        self._looks.append(look)
        return look

    def set_pace(self, pace: Pace, now_s: float) -> None:
        """Take a coordinator's pace. Unless it is renewed, it lapses to normal."""
        former, self.pace, self._paced_s = self.pace, pace, now_s
        if pace == former or self._last is None or self._agent.preset.paper:
            return
        # A camera that leaves the fast pace takes over from another, so it looks at once.
        stride = 0 if former == Pace.FAST else self._strides[pace]
        self._due_s = self._landing_s(self._last, stride)

    def close_period(self, now_s: float) -> Buffer:
        looks = tuple(self._looks)
        self._looks.clear()
        recent = self._last is not None and now_s - self._last.time_s < 2 * self.turn.rest_s
        earlier = self._last if recent and not looks else None
        buffer = Buffer(camera=self.camera, pace=self.pace, looks=looks, earlier=earlier)
        if now_s - self._paced_s > HOLD_S:
            self.set_pace(Pace.NORMAL, now_s)
        return buffer

    def _landing_s(self, look: Look, stride: float) -> float:
        if self._agent.preset.paper:
            return look.time_s + stride / self.fps
        window_s = min(WINDOW / self.fps, self.turn.rest_s)
        if stride == REST:
            soonest_s = look.time_s + min(window_s, TOO_SOON_S)
            return self.turn.after(soonest_s + self.clock_offset_s) - self.clock_offset_s
        return look.time_s + max(window_s, min(stride, self.turn.rest_s))

    def _state(self, change: Change, embedding: Floats | None, time_s: float) -> Floats:
        if self._agent.preset.paper and embedding is not None:
            return embedding
        signs = [
            float(change.share > 0),
            _magnitude(change.share),
            _magnitude(change.moving),
            min(4 * change.contrast, 1),
            change.centre[0] / 4,
            change.centre[1] / 4,
            math.exp(self._seen_s - time_s),  # fades over a second or two
            self._bustle,
        ]
        if change.share:
            self._seen_s = time_s
        if self._last is not None:
            weight = 1 - math.exp((self._last.time_s - time_s) / 10)
            self._bustle += weight * (signs[0] - self._bustle)
        extra = np.zeros(0) if embedding is None else DECAY * rescaled(embedding)
        return np.concatenate([signs, extra]).astype(np.float32)


def _magnitude(share: float) -> float:
    """From 0 for nothing to 1 for a tenth of the picture or more."""
    return min(math.log1p(1000 * share) / math.log(101), 1)
