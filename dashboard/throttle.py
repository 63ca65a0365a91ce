"""A limit on how often something may be tried."""

from collections import OrderedDict, deque

MOST_KEYS = 10_000  # past this, the key that has been quiet longest is forgotten


class Throttle:
    """Allows `tries` for each key in any `window_s` seconds."""

    def __init__(self, tries: int, window_s: float) -> None:
        self._tries, self._window_s = tries, window_s
        self._times_s: OrderedDict[str, deque[float]] = OrderedDict()

    def wait_s(self, key: str, now_s: float) -> float:
        """How long until `key` may try again."""
        times_s = self._times_s.get(key, deque())
        return max(times_s[0] + self._window_s - now_s, 0) if len(times_s) == self._tries else 0

    def count(self, key: str, now_s: float) -> None:
        self._times_s.setdefault(key, deque(maxlen=self._tries)).append(now_s)
        self._times_s.move_to_end(key)
        if len(self._times_s) > MOST_KEYS:
            self._times_s.popitem(last=False)
