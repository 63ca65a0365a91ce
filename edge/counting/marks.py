"""The mark that goes with a total."""

from common.messages.published import Coverage, Mark
from edge.store.tallies import MINUTE_S, Tally


def coverage_of(tally: Tally, from_s: int, until_s: int, judged_until_s: int) -> Coverage:
    """Minutes that are still to be judged are left out."""
    due = (min(until_s, judged_until_s) - from_s) // MINUTE_S
    missing = max(due - tally.good - tally.degraded, 0)
    return Coverage(good=tally.good, degraded=tally.degraded, missing=missing)


def mark_of(coverage: Coverage, counted: bool) -> Mark:
    """What was counted with no minute to vouch for it still happened, but there may be more."""
    return "degraded" if counted and coverage.mark == "missing" else coverage.mark
