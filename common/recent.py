"""Rates and means over the last few seconds."""

from collections import deque

SPAN_S = 5.0


class Recent:
    """Values, each forgotten `SPAN_S` after its time."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque()

    def add(self, value: float, now_s: float) -> None:
        self._forget(now_s)
        self._samples.append((now_s, value))

    def mean(self, now_s: float) -> float | None:
        total = self.total(now_s)
        return total / len(self._samples) if self._samples else None

    def per_second(self, now_s: float) -> float:
        return self.total(now_s) / SPAN_S

    def total(self, now_s: float) -> float:
        self._forget(now_s)
        return sum(value for _, value in self._samples)

    def _forget(self, now_s: float) -> None:
        while self._samples and self._samples[0][0] <= now_s - SPAN_S:
            self._samples.popleft()
