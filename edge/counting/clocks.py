"""Telling the time from clocks that cannot be trusted alone."""

import math

LATE_S = 30.0  # more than a live connection holds a message back
CREEP = 0.02  # the share of a report's lateness that is put down to drift
REPEAT_S = 1.0
STEP_S = 60.0


class CameraClock:
    """Finds the offset from a camera's monotonic clock to the edge's Unix time.

    A report's arrival less its `sent_s` is that offset plus the report's delay, so the least such
    reading is the best. A far greater one is either a report that sat out an outage, or a clock
    that has moved: the edge's was set forward, or the camera slept. Only the camera's next
    attempt tells which.
    """

    def __init__(self) -> None:
        self._doubted: tuple[float, float] | None = None  # a reading, and when it arrived

    def offset_s(self, former_s: float | None, sent_s: float, arrived_s: float) -> float | None:
        """The new offset, or None if the report cannot be placed until it is repeated."""
        reading_s = arrived_s - sent_s
        doubted, self._doubted = self._doubted, None
        if former_s is None or reading_s <= former_s:
            return reading_s
        if reading_s - former_s <= LATE_S:
            return former_s + CREEP * (reading_s - former_s)
        first_reading_s, first_arrived_s = doubted or (math.inf, arrived_s)
        apart_s = arrived_s - first_arrived_s
        agrees = abs(reading_s - first_reading_s) < min(apart_s / 2, LATE_S)
        if agrees and apart_s >= REPEAT_S:
            return min(reading_s, first_reading_s)
        self._doubted = doubted if agrees else (reading_s, arrived_s)
        return None


class AgeClock:
    """Unix time for judging ages, which a step of the wall clock does not make greater.

    A step forward is believed only once it has stood for as long as pictures are kept. By then
    all that were dated before it have had their full time.
    """

    def __init__(self) -> None:
        self._lead_s = math.inf  # of the wall clock over the monotonic, as believed
        self._agreed_s = 0.0

    def now_s(self, wall_s: float, monotonic_s: float, kept_s: float) -> float:
        stepped = wall_s - monotonic_s > self._lead_s + STEP_S
        if not stepped or monotonic_s - self._agreed_s > kept_s:
            self._lead_s, self._agreed_s = wall_s - monotonic_s, monotonic_s
        return monotonic_s + self._lead_s
