"""Which pictures are too old to keep, judged so that a step of the wall clock ages none."""

from collections import deque

DAY_S = 86400
_LEAST_STEP_S = 5.0


class Ageing:
    """A step forwards is believed only once it has lasted for as long as pictures are kept.

    By then all that was stored before the step is truly that old, and nothing stored since is.
    """

    def __init__(self) -> None:
        # Each offset that the wall clock has had from the monotonic one, and when it last had it.
        self._offsets: deque[tuple[float, float]] = deque()

    def oldest_kept_s(self, keep_days: float, unix_s: float, monotonic_s: float) -> float:
        """The Unix time before which pictures expire. Ask often, with both clocks' readings."""
        keep_s, offset_s = keep_days * DAY_S, unix_s - monotonic_s
        while self._offsets and self._offsets[-1][0] > offset_s - _LEAST_STEP_S:
            offset_s = min(self._offsets.pop()[0], offset_s)
        self._offsets.append((offset_s, monotonic_s))
        while self._offsets[0][1] < monotonic_s - keep_s:
            self._offsets.popleft()
        return monotonic_s + self._offsets[0][0] - keep_s
