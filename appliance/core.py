"""The camera core: frames, answers and the time go in; boxes and requests come out.

It owns no socket, file or clock, so the daemon, `tandem run` and the trainer drive one object.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from appliance.policies import Policy, State, make_policy
from appliance.tracking.tracker import Bookmark, Tracker
from appliance.uplink import ANSWER_TIMEOUT_S, MAX_IN_FLIGHT, Uplink
from common.boxes import Detections, Floats, Tracks
from common.classes import class_ids
from common.controls import Controls
from common.frames import Frame
from common.reward import earned, reward


@dataclass(frozen=True)
class Answer:
    """The edge's reply to a keyframe."""

    frame: int
    detections: Detections | None  # in source pixels; None if the edge dropped the keyframe
    detection_s: float = 0
    waiting_s: float = 0  # in the edge's queue
    edge_queue: int = 0


@dataclass(frozen=True)
class Step:
    """What the camera made of one frame."""

    frame: int
    tracks: Tracks | None  # None is "unknown": no answer yet, or none for too long
    keyframe: bool  # if so, send the frame and tell `Camera.sent` its size
    waiting_s: float  # in the local queue
    state: State


@dataclass(frozen=True)
class Outcome:
    """What an answer showed about the tracking since the answer before it."""

    frame: int
    detections: Detections  # of the chosen classes, outside the masks
    agreement: float  # of the tracks with the answer, at the keyframe
    accuracy: float  # estimated from that, over the span
    span_s: float  # since the previous answered keyframe
    handling_s: float
    waiting_s: float
    reward: float  # over the span
    unexplained: float  # the share of the keyframe that moved where nothing was detected
    origins: dict[int, Floats]  # where each new track's box was in the keyframe


@dataclass(frozen=True)
class _Keyframe:
    bookmark: Bookmark
    time_s: float
    local_waiting_s: float


class Camera:
    """Tracks every frame, and asks the edge about those that its policy picks.

    With `blocking` it is the paper's camera: no frame is taken while it is `waiting`,
    and an answer replaces the tracks instead of being fused with them.
    """

    def __init__(
        self,
        controls: Controls,
        policy: Policy | None = None,
        *,
        blocking: bool = False,
        max_in_flight: int = MAX_IN_FLIGHT,
        timeout_s: float = ANSWER_TIMEOUT_S,
    ) -> None:
        self.policy = policy or make_policy(controls.policy)
        self.blocking = blocking
        self.edge_queue = 0
        self._controls = controls
        self._masks: Sequence[Floats] = ()
        self._tracker: Tracker | None = None
        self._next_id = 1
        self._uplink = Uplink[_Keyframe](max_in_flight, timeout_s)
        self._frame_interval_s = 0.0
        self._last_frame_s: float | None = None
        self._frames_since_keyframe = 0
        self._last_keyframe_s = -math.inf
        self._last_answered_s: float | None = None
        self._disagreement = self._drift_per_s = 0.0

    @property
    def controls(self) -> Controls:
        return self._controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        if controls.policy != self._controls.policy:
            self.policy = make_policy(controls.policy)
        if self._tracker:
            self._tracker.keep_classes(class_ids(controls.classes))
        self._controls = controls

    @property
    def in_flight(self) -> int:
        return len(self._uplink)

    @property
    def unanswered(self) -> int:
        """How many keyframes the edge has dropped or left to time out."""
        return self._uplink.unanswered

    def mask(self, polygons: Sequence[Floats]) -> None:
        """Raise no boxes and no keyframes in these regions, given as fractions of the picture."""
        self._masks = polygons
        if self._tracker:
            self._tracker.mask(polygons)

    def start_over(self) -> None:
        """Forget the picture so far, and the answers due for it: the next frame is another view."""
        self._next_id = self._tracker.next_id if self._tracker else self._next_id
        self._tracker = self._last_answered_s = None
        self._uplink.forget()

    def identities(self) -> set[int]:
        """Every track that is on show, or hidden but may come back. The rest have ended."""
        return self._tracker.identities() if self._tracker else set()

    def waiting(self, now_s: float) -> bool:
        """Whether a blocking camera is still waiting for its answer."""
        self._uplink.expire(now_s)
        return self.blocking and self.in_flight > 0

    def tracks(self, now_s: float) -> Tracks | None:
        """The boxes on show, or None if the camera cannot know what is there."""
        if not self._tracker or self._last_answered_s is None or self._uplink.blind(now_s):
            return None
        return self._tracker.tracks()

    def step(self, frame: Frame, now_s: float, queued: int = 0) -> Step:
        """Track `frame`, which leaves `queued` frames behind it, and decide whether to send it."""
        if not self._tracker or not self._tracker.continues_with(frame):
            self.start_over()
            self._tracker = Tracker(frame, self._masks, self._next_id)
        self._uplink.expire(now_s)
        self._tracker.advance(frame, keep_after=self._uplink.oldest())
        self._count(frame)

        state = self._state(self._tracker, frame, now_s, queued)
        waiting_s = max(now_s - frame.time_s, 0)
        unknown = self._last_answered_s is None or self._uplink.failing()
        keyframe = self._uplink.may_send(self._controls, now_s) and (
            (unknown and not self.in_flight) or self.policy.wants_keyframe(state)
        )
        if keyframe:
            kept = _Keyframe(self._tracker.bookmark(), frame.time_s, waiting_s)
            self._uplink.send(frame.number, kept, now_s)
            self._frames_since_keyframe, self._last_keyframe_s = 0, frame.time_s
        return Step(frame.number, self.tracks(now_s), keyframe, waiting_s, state)

    def sent(self, size_bytes: int) -> None:
        """Note the size of the keyframe that the last step asked for."""
        self._uplink.weigh(size_bytes)

    def receive(self, answer: Answer, now_s: float) -> Outcome | None:
        """Carry an answer to the present. None if it was dropped, repeated or overtaken."""
        self.edge_queue = answer.edge_queue
        if not self._tracker or answer.frame not in self._uplink:
            return None
        if answer.detections is None:
            self._uplink.lose(answer.frame, now_s)
            return None
        keyframe, handling_s, waiting_s = self._uplink.land(
            answer.frame, now_s, answer.waiting_s, answer.detection_s
        )
        previous_s = keyframe.time_s if self._last_answered_s is None else self._last_answered_s
        if keyframe.time_s < previous_s:
            return None
        self._last_answered_s = keyframe.time_s

        wanted = answer.detections.of_classes(class_ids(self._controls.classes))
        fusion = self._tracker.fuse(wanted, keyframe.bookmark, overrule=self.blocking)
        span_s = keyframe.time_s - previous_s
        if span_s:
            self._disagreement = 1 - fusion.agreement
            weight = 1 - math.exp(-max(span_s, 1) / 4)
            self._drift_per_s += weight * (self._disagreement / (span_s + 0.5) - self._drift_per_s)
        # The tracks agreed with the previous answer, and are taken to have drifted evenly since.
        accuracy = (1 + fusion.agreement) / 2
        waiting_s += keyframe.local_waiting_s
        alpha, beta = self._controls.alpha, self._controls.beta
        return Outcome(
            frame=answer.frame,
            detections=fusion.detections,
            agreement=fusion.agreement,
            accuracy=accuracy,
            span_s=span_s,
            handling_s=handling_s,
            waiting_s=waiting_s,
            reward=reward(earned(accuracy, span_s), handling_s, waiting_s, alpha, beta),
            unexplained=fusion.unexplained,
            origins=fusion.origins,
        )

    def _count(self, frame: Frame) -> None:
        if self._last_frame_s is not None:
            news = 0.2 if self._frame_interval_s else 1
            interval_s = frame.time_s - self._last_frame_s
            self._frame_interval_s += news * (interval_s - self._frame_interval_s)
        self._last_frame_s = frame.time_s
        self._frames_since_keyframe += 1

    def _expected_waiting_s(self, now_s: float, queued: int) -> float:
        """The waiting that a keyframe sent now would meet, and would cause."""
        waiting_s = self._uplink.expected_waiting_s(now_s, self.edge_queue)
        if self.blocking and self._frame_interval_s:
            away_s = self._uplink.handling_s + waiting_s
            waiting_s += away_s * (queued + away_s / self._frame_interval_s / 2)
        return waiting_s

    def _state(self, tracker: Tracker, frame: Frame, now_s: float, queued: int) -> State:
        return State(
            frames_since_keyframe=self._frames_since_keyframe,
            local_queue=queued,
            edge_queue=self.edge_queue,
            transfer_bytes_per_s=self._uplink.transfer_bytes_per_s,
            alpha=self._controls.alpha,
            beta=self._controls.beta,
            frame_interval_s=self._frame_interval_s,
            handling_s=self._uplink.handling_s,
            waiting_s=self._expected_waiting_s(now_s, queued),
            since_keyframe_s=min(frame.time_s - self._last_keyframe_s, 3600),
            in_flight=self.in_flight,
            backlog_s=self._uplink.backlog_s(now_s),
            disagreement=self._disagreement,
            drift_per_s=self._drift_per_s,
            **tracker.signs(),
        )
