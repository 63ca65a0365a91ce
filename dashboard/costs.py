"""What a camera would spend at another alpha, judged from what it has spent lately.

Tracks drift steadily and a keyframe has a fixed price, so the best gap between keyframes grows
with the square root of that price, as the best order does in the economic order quantity.
"""

import math

from common.messages.status import SILENCE_S, CameraStatus

MEMORY_S = 300.0
FEWEST_KEYFRAMES = 3
PRICED_POLICIES = ("ada", "individual")  # the fixed rules ignore alpha and beta


class Spending:
    """Keyframes and bytes over the last few minutes of one view, with the older fading."""

    def __init__(self) -> None:
        self._last: tuple[CameraStatus, float] | None = None
        self._keyframes = self._bytes = 0.0
        self._demand = 0.0  # seconds, each divided by the root of the alpha then in force

    def add(self, status: CameraStatus, now_s: float) -> None:
        (before, then_s), self._last = self._last or (status, now_s), (status, now_s)
        span_s = now_s - then_s
        if span_s > SILENCE_S or before.session != status.session or not _is_telling(before):
            return
        kept = math.exp(-span_s / MEMORY_S)
        self._keyframes = kept * self._keyframes + status.keyframes - before.keyframes
        self._bytes = kept * self._bytes + status.uplink_bytes - before.uplink_bytes
        self._demand = kept * self._demand + span_s / math.sqrt(before.controls.alpha)

    def at(self, alpha: float) -> tuple[float, float] | None:
        """Keyframes and bytes a second, within the camera's caps. None if it cannot be told."""
        if not (self._last and self._demand and self._keyframes >= FEWEST_KEYFRAMES):
            return None
        status, size_bytes = self._last[0], self._bytes / self._keyframes
        if not _is_telling(status):
            return None
        per_s = min(
            self._keyframes / self._demand / math.sqrt(alpha),
            status.frames_per_s,
            status.controls.max_keyframes_per_s or math.inf,
            (status.controls.max_uplink_kbit_per_s or math.inf) * 125 / max(size_bytes, 1),
        )
        return per_s, per_s * size_bytes


def _is_telling(status: CameraStatus) -> bool:
    return status.objects is not None and status.controls.policy in PRICED_POLICIES
