"""How far the counts can be trusted: seconds of each kind of trouble, judged minute by minute."""

import math
from collections import defaultdict
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

import numpy as np

from appliance.core import Outcome, Step
from common.boxes import Image
from common.frames import Frame
from common.messages.counting import Minute
from common.messages.published import Mark
from common.recent import SPAN_S, Recent

MINUTE_S = 60.0
MISSING_SHARE = 0.5  # of the time spent blind
DARK_GREY = 40  # what the brightest twentieth of a picture must reach
BLANK_RANGE = 6  # of grey levels, in a picture that shows nothing
LONGEST_FRAME_GAP_S = 0.5
LATE_ANSWER_S = 1.0
# Of the picture. Detected objects stir some outside their boxes too, in step with their size.
UNEXPLAINED_SHARE, UNEXPLAINED_PER_BOX_AREA = 0.002, 0.25
_UNASKED_S, _UNASKED_IF_MOVING_S = 15.0, 2.0
_SHORTEST_MINUTE_S = 2.0


class Trouble(Enum):
    """Its words, the share of a minute that it may take, and whether it blinds the camera."""

    NO_PICTURE = "The source gives no picture", 0.02, True
    WITHHELD = "Pictures are withheld until the privacy masks are known to fit", 0.02, True
    BLANK = "The picture is black or blank", 0.02, True
    NO_ANSWERS = "The edge is not answering", 0.02, True
    OUTBOX_FULL = "The camera had no room for some counts", 0, False
    SHIFTED = "The view has shifted, so lines and zones may not fit", 0, False
    DARK = "It is too dark to see every object", 0.1, False
    LOST_ANSWERS = "Keyframes went unanswered", 0.04, False
    LATE_ANSWERS = "Answers came late", 0.1, False
    FEW_FRAMES = "Too few frames were tracked", 0.05, False
    FEW_KEYFRAMES = "Keyframes were too far apart", 0.05, False
    UNEXPLAINED = "Something moved that no detection explained", 0.2, False

    def __init__(self, words: str, allowed_share: float, blinds: bool) -> None:
        self.words, self.allowed_share, self.blinds = words, allowed_share, blinds


class Verdict(NamedTuple):
    quality: Mark
    cause: str | None = None


def verdict(seconds: Mapping[Trouble, float], span_s: float) -> Verdict:
    blind = {trouble: seconds[trouble] for trouble in seconds if trouble.blinds}
    if blind and sum(blind.values()) >= MISSING_SHARE * span_s:
        return Verdict("missing", max(blind, key=blind.__getitem__).words)
    for trouble in Trouble:
        if seconds.get(trouble, 0) > trouble.allowed_share * span_s:
            return Verdict("degraded", trouble.words)
    return Verdict("good")


def lighting(grey: Image) -> Trouble | None:
    sample = np.sort(grey[:: grey.shape[0] // 32 + 1, :: grey.shape[1] // 32 + 1], None)
    if sample[-1] - sample[0] < BLANK_RANGE:
        return Trouble.BLANK
    return Trouble.DARK if sample[-len(sample) // 20] < DARK_GREY else None


class Judge:
    """Show it every step and answer, and call `tick` often."""

    def __init__(self, now_s: float) -> None:
        self._began_s = self._ticked_s = self._full_minute_s = now_s
        self._seconds: defaultdict[Trouble, float] = defaultdict(float)
        self._recent: defaultdict[Trouble, Recent] = defaultdict(Recent)
        self._last_frame: tuple[int, float] | None = None
        self._known = False
        self._unanswered = 0
        self._tolerated = UNEXPLAINED_SHARE

    def align(self, full_minute_s: float) -> None:
        """End minutes with the edge's, one of which began at this time."""
        self._full_minute_s = full_minute_s

    def note(self, trouble: Trouble, seconds: float) -> None:
        self._seconds[trouble] += seconds
        self._recent[trouble].add(seconds, self._ticked_s)

    def step(self, frame: Frame, step: Step, unanswered: int) -> None:
        """`unanswered` is the camera's running count of keyframes that got no boxes."""
        number, time_s = self._last_frame or (frame.number, frame.time_s)
        self._last_frame, self._known = (frame.number, frame.time_s), step.tracks is not None
        elapsed_s = min(frame.time_s - time_s, SPAN_S)
        if elapsed_s > LONGEST_FRAME_GAP_S or frame.number - number > 3:
            self.note(Trouble.FEW_FRAMES, elapsed_s)
        self._tolerated = UNEXPLAINED_SHARE + UNEXPLAINED_PER_BOX_AREA * step.state.box_area
        moving = step.state.movement > self._tolerated
        if step.state.since_keyframe_s > (_UNASKED_IF_MOVING_S if moving else _UNASKED_S):
            self.note(Trouble.FEW_KEYFRAMES, elapsed_s)
        if unanswered > self._unanswered:
            self.note(Trouble.LOST_ANSWERS, unanswered - self._unanswered)  # a second for each
        self._unanswered = unanswered

    def learn(self, outcome: Outcome) -> None:
        span_s = min(outcome.span_s, _UNASKED_IF_MOVING_S)
        if outcome.handling_s + outcome.waiting_s > LATE_ANSWER_S:
            self.note(Trouble.LATE_ANSWERS, span_s)
        if outcome.unexplained > self._tolerated:
            self.note(Trouble.UNEXPLAINED, span_s)

    def blindness(self, now_s: float, *troubles: Trouble | None) -> Trouble | None:
        """Why the camera cannot know what is in view, if it cannot."""
        if blinding := [trouble for trouble in troubles if trouble and trouble.blinds]:
            return blinding[0]
        if not self._last_frame or now_s - self._last_frame[1] > SPAN_S:
            return Trouble.NO_PICTURE
        return None if self._known else Trouble.NO_ANSWERS

    def tick(self, now_s: float, *troubles: Trouble | None) -> None:
        """`troubles` have held since the last tick."""
        elapsed_s, self._ticked_s = now_s - self._ticked_s, now_s
        others = (trouble for trouble in troubles if trouble and not trouble.blinds)
        for trouble in filter(None, (self.blindness(now_s, *troubles), *others)):
            self.note(trouble, elapsed_s)

    def present(self) -> Verdict:
        """Of the last few seconds."""
        now_s = self._ticked_s
        seconds = {trouble: recent.total(now_s) for trouble, recent in self._recent.items()}
        return verdict(seconds, SPAN_S)

    def minutes(self, layout_version: int, *, cut: bool = False) -> list[Minute]:
        """Those that are over. With `cut`, also the part of one up to the last tick."""
        minutes = []
        while (span_s := self._ticked_s - self._began_s) > 0:
            due_s = self._began_s + _SHORTEST_MINUTE_S - self._full_minute_s
            until_s = self._full_minute_s + MINUTE_S * math.ceil(due_s / MINUTE_S)
            if until_s > self._ticked_s and not cut:
                break
            until_s = min(until_s, self._ticked_s)
            quality, cause = verdict(self._seconds, span_s)
            minutes.append(
                Minute(
                    at_s=self._began_s,
                    until_s=until_s,
                    quality=quality,
                    cause=cause,
                    layout_version=layout_version,
                )
            )
            # Ticks come late after a stall. The time left over takes its share of the trouble.
            left_s, self._began_s = self._ticked_s - until_s, until_s
            for trouble in self._seconds:
                self._seconds[trouble] *= left_s / span_s if left_s > 1 else 0
        return minutes
