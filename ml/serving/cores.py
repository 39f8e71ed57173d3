"""The processor cores that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class CoreSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LESIONWISE_", env_ignore_empty=True)

    cores: PositiveInt | None = None


def container_limit(cgroup: Path = Path("/sys/fs/cgroup")) -> int | None:
    """In whole cores, from version 2 or 1 of Linux's control groups."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError):
            quota, period = " ".join((cgroup / name).read_text() for name in files).split()
            return None if quota in ("max", "-1") else math.ceil(int(quota) / int(period))
    return None


_CAN_PIN = hasattr(os, "sched_getaffinity")
_ALLOWED = sorted(os.sched_getaffinity(0)) if _CAN_PIN else list(range(os.cpu_count() or 1))
CORES = CoreSettings().cores or min(len(_ALLOWED), container_limit() or len(_ALLOWED))
# With only two, Linux stops looking for an idle core once one is busy. It can then leave both of the
# model's threads on the same core for good, so each is given its own.
HELPER_CORE = _ALLOWED[1] if _CAN_PIN and len(_ALLOWED) == CORES == 2 else None


@contextmanager
def off_the_helper_core() -> Iterator[None]:
    if HELPER_CORE is None:
        yield
        return
    os.sched_setaffinity(0, _ALLOWED[:1])  # on Linux, only the calling thread
    try:
        yield
    finally:
        os.sched_setaffinity(0, _ALLOWED)
