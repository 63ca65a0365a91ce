"""The camera's account of its keyframes: which are away, what they cost, when one may go."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

from common.controls import Controls

Kept = TypeVar("Kept")

MAX_IN_FLIGHT = 4
ANSWER_TIMEOUT_S = 5.0
BLIND_AFTER_S = 10.0
# How much of the newest measurement goes into each running estimate.
_NEWS = 0.3


@dataclass
class _Flight(Generic[Kept]):
    sent_s: float
    kept: Kept
    size_bytes: int = 0


class Uplink(Generic[Kept]):
    """Holds, with each keyframe that is away, whatever the camera keeps for its answer."""

    def __init__(self, max_in_flight: int, timeout_s: float) -> None:
        self.handling_s = 0.2
        self.waiting_s = 0.0
        self.transfer_bytes_per_s = 0.0
        self.unanswered = 0
        self._max_in_flight = max_in_flight
        self._timeout_s = timeout_s
        self._flights: dict[int, _Flight[Kept]] = {}
        self._last_sent_s = -math.inf
        self._last_bytes = 0
        self._asking_since_s = math.inf
        self._failures_in_a_row = 0
        self._quickest_transfer_s = math.inf

    def __len__(self) -> int:
        return len(self._flights)

    def __contains__(self, number: int) -> bool:
        return number in self._flights

    def oldest(self) -> int | None:
        return next(iter(self._flights), None)

    def blind(self, now_s: float) -> bool:
        """Whether the camera has been asking in vain for too long to trust its tracks."""
        return now_s - self._asking_since_s > max(BLIND_AFTER_S, self._timeout_s)

    def failing(self) -> bool:
        """Whether the last keyframe to be settled got no boxes."""
        return self._failures_in_a_row > 0

    def may_send(self, controls: Controls, now_s: float) -> bool:
        """Whether the caps, and the state of the link, allow a keyframe now."""
        # Each failure doubles the pause, up to a second, and a single keyframe probes the link.
        pause_s = min(0.05 * 2 ** min(self._failures_in_a_row, 5), 1) if self.failing() else 0
        if controls.max_keyframes_per_s:
            pause_s = max(pause_s, 1 / controls.max_keyframes_per_s)
        if controls.max_uplink_kbit_per_s:
            pause_s = max(pause_s, self._last_bytes * 8e-3 / controls.max_uplink_kbit_per_s)
        room = 1 if self.failing() else self._max_in_flight
        return len(self._flights) < room and now_s - self._last_sent_s >= pause_s - 1e-9

    def send(self, number: int, kept: Kept, now_s: float) -> None:
        self._flights[number] = _Flight(now_s, kept)
        self._last_sent_s = now_s
        self._asking_since_s = min(self._asking_since_s, now_s)

    def weigh(self, size_bytes: int) -> None:
        """Note the size of the keyframe just sent."""
        self._last_bytes = size_bytes
        if self._flights:
            next(reversed(self._flights.values())).size_bytes = size_bytes

    def expected_waiting_s(self, now_s: float, edge_queue: int) -> float:
        """What a keyframe sent now would wait, and would make others wait."""
        overdue_s = self._oldest_away_s(now_s) - self.handling_s
        return max(self.waiting_s + edge_queue * self.handling_s, overdue_s)

    def backlog_s(self, now_s: float) -> float:
        """How long the detector will be busy with this camera's own keyframes."""
        if self._flights and math.isinf(self._quickest_transfer_s):
            return self._timeout_s  # nothing is known of the edge until it first answers
        detection_s = max(self.handling_s - self._quickest_transfer_s, 0)
        return max(len(self._flights) * detection_s - self._oldest_away_s(now_s), 0)

    def land(
        self, number: int, now_s: float, edge_waiting_s: float, detection_s: float
    ) -> tuple[Kept, float, float]:
        """Settle an answered keyframe: what was kept with it, its handling and its waiting."""
        flight = self._flights.pop(number)
        transfer_s = max(now_s - flight.sent_s - edge_waiting_s - detection_s, 0)
        # Time on the link beyond the quickest recent trip was spent queued. The record fades,
        # so that a link that has become slower for good counts as handling again.
        first = math.isinf(self._quickest_transfer_s)
        self._quickest_transfer_s = min(transfer_s, self._quickest_transfer_s * 1.02 + 1e-4)
        handling_s = detection_s + self._quickest_transfer_s
        waiting_s = edge_waiting_s + transfer_s - self._quickest_transfer_s
        self.handling_s += (1 if first else _NEWS) * (handling_s - self.handling_s)
        self.waiting_s += _NEWS * (waiting_s - self.waiting_s)
        self.transfer_bytes_per_s = flight.size_bytes / max(transfer_s, 1e-3)
        self._failures_in_a_row = 0
        self._asking_since_s = min((f.sent_s for f in self._flights.values()), default=math.inf)
        return flight.kept, handling_s, waiting_s

    def lose(self, number: int, now_s: float) -> None:
        """Settle a keyframe that the edge dropped or never answered. It only waited."""
        flight = self._flights.pop(number)
        self.waiting_s += _NEWS * (now_s - flight.sent_s - self.waiting_s)
        self.unanswered += 1
        self._failures_in_a_row += 1

    def expire(self, now_s: float) -> None:
        for number, flight in list(self._flights.items()):
            if now_s - flight.sent_s > self._timeout_s:
                self.lose(number, now_s)

    def forget(self) -> None:
        """Stop expecting answers, because they would describe a picture that is gone."""
        self._flights.clear()

    def _oldest_away_s(self, now_s: float) -> float:
        return next((now_s - flight.sent_s for flight in self._flights.values()), 0)
