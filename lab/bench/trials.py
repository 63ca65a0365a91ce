"""One run of the camera core over a clip, scored against its labels."""

import time
from dataclasses import dataclass, field

from appliance.policies import Policy, State
from common.boxes import Tracks
from common.controls import Controls
from common.reward import earned, reward
from lab.clips import Clip
from lab.detecting import from_file
from lab.replay import Delays, Feed, Handled, replay
from lab.run import patient_camera
from lab.scoring import Score, score_frame
from lab.tally import Tally


@dataclass
class Trial:
    clip: Clip
    tally: Tally = field(default_factory=Tally)
    score: Score = field(default_factory=Score)
    frame_accuracies: list[float] = field(default_factory=list)
    frame_times_s: list[float] = field(default_factory=list)

    def reward_per_s(self, alpha: float, beta: float) -> float:
        accuracy = earned(sum(self.frame_accuracies), 1 / self.clip.fps)
        total = reward(accuracy, self.tally.handling_s, self.tally.waiting_s, alpha, beta)
        return total / self.clip.duration_s


@dataclass
class Metronome:
    """A fixed interval in seconds, which need not be a whole number of frames."""

    interval_s: float
    ahead_s: float = 0  # of the beat, at the last keyframe

    def wants_keyframe(self, state: State) -> bool:
        late_s = state.since_keyframe_s + self.ahead_s - self.interval_s
        if due := late_s > -1e-6:
            self.ahead_s = late_s % self.interval_s if late_s > 0 else 0
        return due


def run_trial(clip: Clip, controls: Controls, policy: Policy | None, delays: Delays) -> Trial:
    trial = Trial(clip)
    feed = Feed(
        patient_camera(controls, policy), clip.frames, from_file(clip.detections, weigh=False)
    )
    for event in replay([feed], delays, stopwatch=time.process_time):
        trial.tally.add(event)
        if isinstance(event, Handled):
            score = score_frame((event.tracks or Tracks()).boxes, clip.labels, event.frame.number)
            trial.score += score
            trial.frame_accuracies.append(score.accuracy)
            trial.frame_times_s.append(event.core_s)
    return trial
