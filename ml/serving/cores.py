"""The processor cores that this process may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_CAN_PIN = hasattr(os, "sched_getaffinity")
CORES = sorted(os.sched_getaffinity(0)) if _CAN_PIN else list(range(os.cpu_count() or 1))
# With only two, Linux stops looking for an idle core once one is busy. It can then leave both of the
# model's threads on the same core for good, so each is given its own.
HELPER_CORE = CORES[1] if _CAN_PIN and len(CORES) == 2 else None


@contextmanager
def off_the_helper_core() -> Iterator[None]:
    if HELPER_CORE is None:
        yield
        return
    os.sched_setaffinity(0, CORES[:1])  # on Linux, only the calling thread
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)
