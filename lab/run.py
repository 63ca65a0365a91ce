"""One camera over one recording: `tandem run`."""

import json
import math
import statistics
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from appliance.core import Camera
from appliance.policies import Policy
from common.controls import Controls
from common.files import replacing
from common.frames import Frame
from common.video import VideoWriter
from lab.crossings import Crossings
from lab.detecting import Detect
from lab.drawing import draw
from lab.labels import track_lines
from lab.replay import Answered, Delays, Feed, Handled, replay
from lab.tally import Tally


@dataclass(frozen=True)
class Outputs:
    boxes: Path | None = None
    stats: Path | None = None
    video: Path | None = None


def patient_camera(
    controls: Controls, policy: Policy | None = None, *, blocking: bool = False
) -> Camera:
    """A camera for a virtual link, which loses nothing and has no memory to protect."""
    return Camera(controls, policy, blocking=blocking, max_in_flight=1000, timeout_s=math.inf)


def play(
    camera: Camera, frames: Iterable[Frame], detect: Detect, round_trip_s: float | None
) -> Iterator[Handled | Answered]:
    """Each answer takes `round_trip_s`, or if that is None as long as the detector really does."""
    delays = Delays() if round_trip_s is None else Delays.fixed(round_trip_s)
    return replay([Feed(camera, frames, detect)], delays)


def record(
    events: Iterable[Handled | Answered],
    fps: float,
    outputs: Outputs,
    crossings: Crossings | None = None,
) -> dict[str, Any]:
    """Write the `outputs` of a replay, all or none, and return its statistics."""
    tally = Tally()
    with ExitStack() as stack:
        stats_file = outputs.stats and stack.enter_context(replacing(outputs.stats))
        boxes_file = outputs.boxes and stack.enter_context(replacing(outputs.boxes))
        lines = boxes_file and stack.enter_context(boxes_file.open("w"))
        video = outputs.video and stack.enter_context(VideoWriter(outputs.video, fps))
        for event in crossings.watch(events) if crossings else events:
            tally.add(event)
            if isinstance(event, Answered):
                continue
            if lines and event.tracks:
                lines.writelines(track_lines(event.frame.number, event.tracks))
            if video:
                video.write(draw(event.frame.colour(), event.tracks, keyframe=event.step.keyframe))
        stats = _statistics(tally)
        if crossings:
            stats["crossings"] = crossings.rows()
            stats["minutes"] = [
                minute.model_dump(include={"at_s", "until_s", "quality", "cause"})
                for minute in crossings.minutes
            ]
        if stats_file:
            stats_file.write_text(json.dumps(stats) + "\n")
    return stats


def _statistics(tally: Tally) -> dict[str, Any]:
    return {
        "frames": tally.frames,
        "keyframes": tally.keyframes,
        "keyframes_per_s": tally.keyframes_per_s,
        "dropped_keyframes": tally.dropped_keyframes,
        "uplink_bytes": tally.uplink_bytes,
        "detection_ms": 1000 * statistics.median(tally.detections_s),
        "tracking_ms": tally.tracking_ms,
        "handling_s": tally.handling_s,
        "waiting_s": tally.waiting_s,
    }
