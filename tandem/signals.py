"""Stopping when asked."""

import signal
import sys


def exit_on_signals(status: int = 0) -> None:
    """Make a request to stop unwind the main thread, so that each `with` cleans up."""
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP

    def stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)  # a second must not cut the clean-up short
        sys.exit(status)

    for number in numbers:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, stop)
