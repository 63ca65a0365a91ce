"""A limit on how often something is done."""


class Allowance:
    """A token bucket: `burst` at once, and `per_s` in the long run."""

    def __init__(self, per_s: float, burst: float) -> None:
        self._per_s, self._burst = per_s, burst
        self._tokens = burst
        self._asked_s = -float("inf")

    def left(self, now_s: float) -> float:
        return min(self._tokens + (now_s - self._asked_s) * self._per_s, self._burst)

    def take(self, now_s: float) -> bool:
        self._tokens, self._asked_s = self.left(now_s), now_s
        allowed = self._tokens >= 1
        self._tokens -= allowed
        return allowed
