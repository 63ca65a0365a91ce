"""Means of a few measures over the recent past, in a fixed amount of memory."""

from collections.abc import Sequence

import numpy as np

from common.boxes import Floats


class Trend:
    """A ring of `length` bins, each `step_s` wide. A bin that got no value reads as NaN."""

    def __init__(self, measures: int, step_s: float, length: int) -> None:
        self._step_s, self._length = step_s, length
        self._bins = np.full(length, np.iinfo(np.int64).min)  # which bin each place now holds
        self._sums = np.zeros((length, measures), np.float32)
        self._counts = np.zeros((length, measures), np.float32)

    def add(self, now_s: float, values: Sequence[float | None]) -> None:
        number = int(now_s // self._step_s)
        place = number % self._length
        if self._bins[place] != number:
            self._bins[place], self._sums[place], self._counts[place] = number, 0, 0
        self._sums[place] += [value or 0 for value in values]
        self._counts[place] += [value is not None for value in values]

    def read(self, now_s: float) -> tuple[Floats, Floats]:
        """When each finished bin began, oldest first, and its row of means."""
        numbers = int(now_s // self._step_s) - np.arange(self._length - 1, 0, -1)
        places = numbers % self._length
        counts = self._counts[places] * (self._bins[places] == numbers)[:, None]
        means = np.full(counts.shape, np.nan)
        np.divide(self._sums[places], counts, out=means, where=counts > 0)
        return numbers.astype(float) * self._step_s, means
