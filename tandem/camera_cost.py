"""A live camera that measures itself. It imports no more than `tandem camera` does."""

import re
import threading
import time
from pathlib import Path
from typing import NamedTuple

from appliance.daemon import CameraDaemon
from common.errors import TandemError
from common.interpreter import tune_for_latency
from common.settings import CameraSettings
from tandem.camera import open_camera

PATIENCE_S = 120.0
WARM_UP_S = 2.0


class Cost(NamedTuple):
    start_s: float
    memory_bytes: int
    dropped: int
    frames_per_s: float
    keyframes_per_s: float
    own_share: float  # of one core
    decoding_share: float


def camera_cost(settings: CameraSettings, launched_s: float, seconds: float) -> Cost:
    with open_camera(settings) as daemon:
        tune_for_latency()
        while daemon.rig.camera.tracks(time.monotonic()) is None:
            if time.monotonic() - launched_s > PATIENCE_S:
                raise TandemError(f"the camera had no answer from the edge in {PATIENCE_S:g} s")
            daemon.turn()
        start_s = time.monotonic() - launched_s
        before = _totals_after(daemon, WARM_UP_S)
        after = _totals_after(daemon, seconds)
    elapsed_s, dropped, *sums = (late - early for early, late in zip(before, after, strict=True))
    # Not getrusage, whose peak includes that of the parent process.
    peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return Cost(start_s, 1024 * int(peak_kb), int(dropped), *(each / elapsed_s for each in sums))


def _totals_after(daemon: CameraDaemon, seconds: float) -> tuple[float, ...]:
    until_s = time.monotonic() + seconds
    while (now_s := time.monotonic()) < until_s:
        daemon.turn()
    fields = {key: value for part in daemon.parts for key, value in part.report(now_s).items()}
    # The decoder works in the capture thread, and in threads of FFmpeg's that come and go.
    own_s = sum(
        time.clock_gettime(time.pthread_getcpuclockid(thread.ident))
        for thread in threading.enumerate()
        if thread.ident and thread.name != "capture"
    )
    counts = (fields[key] for key in ("dropped", "frames", "keyframes"))
    return now_s, *counts, own_s, time.process_time() - own_s
