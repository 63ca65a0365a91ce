import logging

from common.logs import BURST_LINES, REFILL_S, LogBudget
from common.parts import Part, contained

DAY_S = 86400


def record(line):
    return logging.LogRecord("test", logging.ERROR, "daemon.py", line, "fault %d", (1,), None)


def test_a_fault_that_lasts_all_day_stays_within_the_budget_and_hides_no_other():
    now_s = 0
    budget, written = LogBudget(lambda: now_s), []
    while now_s < DAY_S:
        if budget.filter(line := record(1)):
            written.append(line.getMessage())
        now_s += 10
    assert DAY_S / REFILL_S <= len(written) <= DAY_S / REFILL_S + BURST_LINES
    assert written[-1] == "fault 1 (59 more like this were not logged)"
    assert budget.filter(record(2))


def test_a_part_that_always_fails_does_not_hide_the_failure_of_another(caplog):
    caplog.handler.addFilter(budget := LogBudget())
    for _ in range(100):
        with contained(Part()):
            raise OSError("the disk is full")
    with contained(Part()):
        raise ValueError("something new")
    caplog.handler.removeFilter(budget)
    assert [line.exc_info[0] for line in caplog.records] == [OSError] * BURST_LINES + [ValueError]
