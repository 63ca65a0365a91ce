"""Episodes: the real camera core over varied footage, sending keyframes at random."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from appliance.policies import State
from appliance.policies.experience import Stretch
from appliance.policies.learned import LONGEST_GAP_S, signs_of
from appliance.tracking.newcomers import convincing
from common.controls import Controls
from common.reward import agreement
from lab.detecting import from_file
from lab.replay import Handled
from lab.run import patient_camera, play
from lab.training.footage import Footage, variation

FRAMES = 300


@dataclass
class _RandomGaps:
    """Blind to the picture, so that both actions are seen in every kind of state."""

    usual_s: float
    rng: np.random.Generator
    gap_s: float = 0

    def wants_keyframe(self, state: State) -> bool:
        if state.since_keyframe_s < self.gap_s:
            return False
        self.gap_s = min(self.usual_s * 4 ** self.rng.uniform(-1, 1), 1.2 * LONGEST_GAP_S)
        return True


def run_episode(
    library: Sequence[Footage], controls: Controls, rng: np.random.Generator
) -> Stretch:
    # Short clips count for more than their length, because variety teaches more than repetition.
    weights = np.sqrt([len(footage.pictures) for footage in library])
    footage = library[rng.choice(len(library), p=weights / weights.sum())]
    scene = list(variation(footage, FRAMES, rng))
    detections = {frame.number: found for frame, found in scene}
    round_trip_s = (
        _log_uniform(0.02, 3.5, rng) if rng.random() < 0.6 else _log_uniform(0.08, 0.5, rng)
    )
    usual_s = max(_log_uniform(0.12, 6, rng), round_trip_s / 3)

    camera = patient_camera(controls, _RandomGaps(usual_s, rng))
    events = play(
        camera, (frame for frame, _ in scene), from_file(detections, weigh=False), round_trip_s
    )
    handled: list[Handled] = []
    restored: dict[int, float] = {}
    for event in events:
        if isinstance(event, Handled):
            handled.append(event)
            shown = event.tracks
            continue
        # The boxes before and after the answer, both judged by the detections of the newest frame.
        newest, corrected = handled[-1], camera.tracks(handled[-1].done_s)
        if shown is not None and corrected is not None and newest.frame.number < FRAMES:
            found = detections[newest.frame.number]
            truth = found[convincing(found)].boxes
            restored[event.frame] = agreement(corrected.boxes, truth) - agreement(
                shown.boxes, truth
            )
        shown = corrected
    # Until the first answer there is nothing to choose.
    handled = [event for event in handled if event.tracks is not None]
    return Stretch(
        signs=np.array([signs_of(event.step.state) for event in handled]),
        times_s=np.array([event.frame.time_s for event in handled]),
        sent=np.array([event.step.keyframe for event in handled]),
        restored=np.array([restored.get(event.frame.number, np.nan) for event in handled]),
    )


def _log_uniform(least: float, most: float, rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(math.log(least), math.log(most)))
