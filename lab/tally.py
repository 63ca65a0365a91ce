"""What a replay adds up to, for one camera."""

from dataclasses import dataclass, field

from lab.replay import Answered, Handled


@dataclass
class Tally:
    frames: int = 0
    keyframes: list[int] = field(default_factory=list)
    dropped_keyframes: int = 0
    duration_s: float = 0
    uplink_bytes: int = 0
    handling_s: float = 0  # summed over frames, as is the waiting
    waiting_s: float = 0
    core_s: float = 0
    detections_s: list[float] = field(default_factory=list)

    def add(self, event: Handled | Answered) -> None:
        self.handling_s += event.handling_s
        self.waiting_s += event.waiting_s
        if isinstance(event, Answered):
            self.uplink_bytes += event.detected.uplink_bytes
            self.detections_s.append(event.detected.detection_s)
            self.dropped_keyframes += event.outcome is None
            return
        self.frames += 1
        self.duration_s = event.frame.time_s + event.step.state.frame_interval_s
        self.core_s += event.core_s
        if event.step.keyframe:
            self.keyframes.append(event.frame.number)

    @property
    def keyframes_per_s(self) -> float:
        return len(self.keyframes) / self.duration_s if self.duration_s else 0

    @property
    def tracking_ms(self) -> float:
        return 1000 * self.core_s / self.frames
