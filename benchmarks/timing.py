"""Timing contenders in turn, so that whatever else the machine does falls on all alike."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import TypeVar

Input = TypeVar("Input")
Clock = Callable[[], float]
# Thread pools spin for a while after their last job, which would slow the next contender.
SETTLE_SECONDS = 0.3


def seconds(work: Callable[..., object], *arguments: object, clock: Clock = time.perf_counter) -> float:
    started = clock()
    work(*arguments)
    return clock() - started


def medians_in_turn(
    contenders: Mapping[str, Callable[[Input], object]],
    inputs: Sequence[Input],
    *,
    turn: int,
    clock: Clock = time.perf_counter,
) -> dict[str, float]:
    """Each takes `turn` inputs, after one untimed, before the next takes the same ones."""
    timings: dict[str, list[float]] = {name: [] for name in contenders}
    for start in range(0, len(inputs), turn):
        for name, work in contenders.items():
            time.sleep(SETTLE_SECONDS)
            work(inputs[start])
            timings[name] += [seconds(work, each, clock=clock) for each in inputs[start : start + turn]]
    return {name: median(values) for name, values in timings.items()}


def report(work: str, ratio: float, target: str, detail: str) -> None:
    print(f"{work:<58}{ratio:7.2f}   target {target:<8} {detail}", flush=True)
