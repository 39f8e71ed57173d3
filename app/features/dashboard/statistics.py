"""Shares with their intervals, and the distance between two distributions."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Self

from pydantic import Field

from app.platform.schemas import View

_Z_95 = 1.959964


class Share(View):
    count: int
    total: int
    value: float | None = Field(description="Null when there is nothing to count.")
    low: float = Field(description="Wilson's 95% interval.")
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> Self:
        if not total:
            return cls(count=0, total=0, value=None, low=0, high=1)
        centre = (count + _Z_95**2 / 2) / (total + _Z_95**2)
        reach = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4) / (total + _Z_95**2)
        value = count / total
        low, high = max(min(centre - reach, value), 0), min(max(centre + reach, value), 1)
        return cls(count=count, total=total, value=value, low=low, high=high)


def stability_index(counts: Sequence[int], reference: Sequence[int]) -> float:
    """The population stability index. Half a case is added to each band, so that none is empty."""
    shares, expected = (
        [(n + 0.5) / (sum(each) + len(each) / 2) for n in each] for each in (counts, reference)
    )
    return sum((p - q) * math.log(p / q) for p, q in zip(shares, expected, strict=True))


def quantile(counts: Counter[int], share: float) -> int | None:
    """Between two counted values it is interpolated, so the median of two lies halfway."""
    if not counts:
        return None
    values = sorted(counts)
    reached = list(accumulate(counts[value] for value in values))
    rank = share * (reached[-1] - 1)
    below, above = (values[bisect_right(reached, near)] for near in (math.floor(rank), math.ceil(rank)))
    return round(below + (above - below) * (rank % 1))
