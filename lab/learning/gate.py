"""The gate's process: a `Job` on standard input, and each clip's scores on standard output."""

import math
import os
import sys
import threading
import time
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np

from appliance.policies.learned import LearnedPolicy
from appliance.sources import read_recording
from appliance.tracking.stills import shrunk
from common.classes import class_ids
from common.controls import PRESETS, Controls
from common.errors import TandemError
from common.frames import Frame
from common.reward import REFERENCE_FPS
from common.sample import sample_clip
from edge.store.learning import Scores
from lab.bench.trials import run_trial
from lab.clips import Clip
from lab.detection_cache import DetectionCache
from lab.labels import Labels
from lab.learning.replayer import SCORES, Job
from lab.replay import Delays

FRAMES = 200
MOST_FPS = 12.5
MOST_PIXELS = 600_000
ROUND_TRIPS_S = (0.1, 0.4)
STILL, STILL_FRAMES, STILL_FPS = "A still scene", 60, 2


def scores(job: Job) -> Scores:
    policies = LearnedPolicy(job.live), LearnedPolicy(job.candidate)
    found: Scores = {}
    for video in _videos(job):
        clip = _opening_of(video, job)
        if not any(len(boxes) for boxes in clip.labels.frames.values()):
            continue  # every version is as good as any other at seeing nothing
        name = str(video) if video.name in found else video.name
        found[name] = _both(clip, policies)
        if STILL not in found:  # most hours are quiet, and footage worth naming is not
            found[STILL] = _both(clip.edited([1] * STILL_FRAMES, STILL_FPS), policies)
    if not found:
        raise TandemError("there is no footage with people or vehicles in it to replay")
    return found


def _videos(job: Job) -> list[Path]:
    """An edge without the internet goes by the operator's footage alone."""
    videos = [*job.footage]
    if job.sample_clip:
        with suppress(TandemError):
            videos.insert(0, sample_clip())
    if not videos:
        raise TandemError("the edge has no sample clip, and no footage is named under [learning]")
    return videos


def _opening_of(video: Path, job: Job) -> Clip:
    """The first frames, thinned and shrunk, with the detector's sure boxes as labels."""
    recording = read_recording(video)
    stride = math.ceil(recording.fps / MOST_FPS)
    wanted = class_ids(Controls().classes)
    clip = Clip(video.name, recording.fps / stride, [], {}, Labels({}))
    with closing(DetectionCache(video, job.detector, kind=job.detector_kind, threads=1)) as detect:
        for number, frame in enumerate(islice(recording, 0, FRAMES * stride, stride), 1):
            step = math.ceil(math.sqrt(frame.grey.size / MOST_PIXELS))
            grey = shrunk(frame.grey, step).copy()
            found = detect(frame).of_classes(wanted).scaled(1 / step, 1 / step)
            clip.frames.append(Frame(number, (number - 1) / clip.fps, grey, grey.copy))
            clip.detections[number] = found
            sure = found.sure().boxes
            clip.labels.frames[number] = np.column_stack([sure, np.ones((len(sure), 2))])
    return clip


def _both(clip: Clip, policies: tuple[LearnedPolicy, LearnedPolicy]) -> tuple[float, float]:
    return _mean_reward(clip, policies[0]), _mean_reward(clip, policies[1])


def _mean_reward(clip: Clip, policy: LearnedPolicy) -> float:
    """For one frame, over the presets and the round trips."""
    return fmean(
        run_trial(
            clip, Controls(alpha=alpha, beta=beta), policy, Delays(detection_s=delay_s)
        ).reward_per_s(alpha, beta)
        / REFERENCE_FPS
        for alpha, beta in PRESETS.values()
        for delay_s in ROUND_TRIPS_S
    )


def _end_with(edge: int) -> None:
    while os.getppid() == edge:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    try:
        sys.stdout.buffer.write(SCORES.dump_json(scores(Job.model_validate_json(input()))))
    except (TandemError, OSError) as error:
        sys.exit(str(error))
