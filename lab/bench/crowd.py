"""Many cameras on one edge that cannot answer them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from appliance.core import Camera
from appliance.policies import Policy
from common.controls import Controls
from common.messages.status import HEARTBEAT_S
from lab.clips import Clip, to_and_fro
from lab.detecting import from_file
from lab.replay import Answered, Delays, Feed, replay

CAMERAS = 12
ANSWERS_PER_S = 8
DURATION_S = 60
_FPS = 10


class Crowding(NamedTuple):
    keyframes_per_s: float
    answered_in_a_second: float  # the share of all keyframes sent
    waiting_s: float  # for the average keyframe
    least_answers_per_s: float  # of any one camera


def crowd(clips: Sequence[Clip], policy: Policy, controls: Controls) -> Crowding:
    """The cameras play the clips to and fro, each from another place, and start a moment apart."""
    feeds = []
    for index in range(CAMERAS):
        clip = clips[index % len(clips)].thinned(_FPS)
        forth = range(1, len(clip.frames) + 1)
        numbers = to_and_fro(forth, round(DURATION_S * clip.fps), index * len(forth) // CAMERAS)
        clip = clip.edited(numbers, clip.fps)
        frames = [replace(frame, time_s=frame.time_s + index / CAMERAS) for frame in clip.frames]
        feeds.append(
            Feed(Camera(controls, policy), frames, from_file(clip.detections, weigh=False))
        )

    delays = Delays(detection_s=1 / ANSWERS_PER_S, queue_news_s=HEARTBEAT_S)
    replies = [event for event in replay(feeds, delays) if isinstance(event, Answered)]
    answers = Counter(reply.feed for reply in replies if reply.outcome)
    return Crowding(
        keyframes_per_s=len(replies) / DURATION_S,
        answered_in_a_second=fmean(
            bool(reply.outcome) and reply.handling_s + reply.waiting_s <= 1 for reply in replies
        ),
        waiting_s=fmean(reply.waiting_s for reply in replies),
        least_answers_per_s=min(answers[index] for index in range(CAMERAS)) / DURATION_S,
    )
