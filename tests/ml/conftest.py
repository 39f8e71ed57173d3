import os
from functools import cache

import pytest

from ml.tables.labelled import read_dataset

# The tensors in these tests are tiny, and PyTorch's threads cost far more when they wait for a busy core.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def calibration_rows(shared_data):
    """`calibration_rows("ham10000")`. Each source's table is read once."""

    @cache
    def read(source):
        rows = read_dataset(shared_data / source, shared_data / "splits.csv")
        return [row for row in rows if row.split == "calibration"]

    return read
