from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.features.dashboard.statistics import Share, quantile, stability_index
from app.pages.dashboard import axis_top


@pytest.mark.parametrize(("count", "total"), [(81, 263), (0, 20), (1, 29), (7, 7)])
def test_the_interval_is_wilsons(count, total):
    expected = pytest.importorskip("scipy.stats").binomtest(count, total).proportion_ci(method="wilson")
    share = Share.of(count, total)
    assert (share.low, share.high) == pytest.approx(tuple(expected), abs=1e-6)


def test_the_stability_index_ignores_size_and_measures_shift():
    assert stability_index([1000, 3000], [10_000, 30_000]) == pytest.approx(0, abs=1e-6)
    assert stability_index([25_000, 75_000], [50_000, 50_000]) == pytest.approx(0.2747, abs=1e-3)


def test_quantiles_of_counted_values():
    counts = Counter({60: 1, 5: 6, 20: 3})
    assert [quantile(counts, share) for share in (0.5, 0.9, 1)] == [5, 24, 60]
    assert quantile(Counter([10, 2400]), 0.5) == 1205
    assert quantile(Counter(), 0.5) is None


@given(st.floats(0, 1e7))
def test_an_axis_holds_its_data_without_dwarfing_it(highest):
    assert highest <= axis_top(highest) <= max(2 * highest, 2)
