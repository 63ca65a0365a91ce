"""A daemon's log, on a budget, so that a fault that lasts all day cannot wear out an SD card."""

import logging
import time
import traceback
from collections import Counter
from collections.abc import Callable

BURST_LINES = 5
REFILL_S = 600.0


class LogBudget(logging.Filter):
    """Lets each logging call write `BURST_LINES` at once, and then one line every `REFILL_S`."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self._clock = clock
        self._repaid_at_s: dict[tuple[str, int], float] = {}
        self._withheld: Counter[tuple[str, int]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        call, now_s = _origin(record), self._clock()
        debt_s = max(self._repaid_at_s.get(call, now_s) - now_s, 0)
        if debt_s > (BURST_LINES - 1) * REFILL_S:
            self._withheld[call] += 1
            return False
        self._repaid_at_s[call] = now_s + debt_s + REFILL_S
        if withheld := self._withheld.pop(call, 0):
            record.msg = f"{record.msg} ({withheld} more like this were not logged)"
        return True


def _origin(record: logging.LogRecord) -> tuple[str, int]:
    """One call logs every part's exceptions, so each has the budget of the line that raised it."""
    if record.exc_info and (frames := list(traceback.walk_tb(record.exc_info[2]))):
        frame, line = frames[-1]
        return frame.f_code.co_filename, line
    return record.pathname, record.lineno


def start_logging(daemon: str, level: str) -> None:
    """Log to standard error, where the journal adds the time."""
    handler = logging.StreamHandler()
    handler.addFilter(LogBudget())
    handler.setFormatter(logging.Formatter("%(daemon)s: %(message)s", defaults={"daemon": daemon}))
    logging.basicConfig(level=level.upper(), handlers=[handler])
    logging.getLogger("alembic").setLevel(logging.WARNING)
