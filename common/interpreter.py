"""CPython's and the allocator's defaults suit a batch job. These suit a daemon."""

import gc
import sys

import numpy as np

SWITCH_S = 0.001
LARGEST_REUSED_BYTES = 4 * 2**20  # more than a keyframe, decoded


def tune_for_latency() -> None:
    """Call it once everything is imported and loaded."""
    # Or each full collection would walk every module again, for a tenth of a second.
    gc.freeze()
    # A thread that comes back from I/O waits this long behind a busy one, and by default 5 ms.
    sys.setswitchinterval(SWITCH_S)
    # glibc returns freed memory to the system, so each picture's pages would be faulted in anew.
    # It keeps twice the largest block that it has seen freed: M_MMAP_THRESHOLD in mallopt(3).
    np.empty(LARGEST_REUSED_BYTES, np.uint8)
