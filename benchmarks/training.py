"""Refitting and evaluating from the command line, on a clinic's table and on one ten times its size."""

import csv
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.photos import DATA
from benchmarks.running import LESIONWISE
from benchmarks.timing import report
from ml.training.datasets import read_datasets

USUAL_IMAGES = 300


def main() -> None:
    milk10k = DATA / "milk10k"
    labels = [
        {"image_id": row.image_id, "diagnosis": str(row.diagnosis)}
        for row in read_datasets([milk10k]).of_known_class("train")[: 10 * USUAL_IMAGES]
    ]
    _compare("train", labels, "--images", milk10k / "images")
    _compare("evaluate --every-image", labels, "--images", milk10k / "images")
    # Real rows only, as the fit merges repeated ones. Split in half, a tenth is enough to calibrate on.
    with (DATA / "findings.csv").open(newline="") as file:
        rows = enumerate(csv.DictReader(file))
        _compare("train --part bcc", [row | {"split": ("train", "calibration")[n % 2]} for n, row in rows])


def _compare(command: str, rows: Sequence[dict[str, str]], *options: str | Path) -> None:
    """The first tenth of the rows, and then all of them."""
    tenth = len(rows) // 10
    usual, large = (_run(command, rows[:count], *options) for count in (tenth, 10 * tenth))
    report(
        f"`{command}`, ten times {tenth} rows", large / usual, "<= 10", f"{large:.0f} s against {usual:.0f}"
    )


def _run(command: str, rows: Sequence[dict[str, str]], *options: str | Path) -> float:
    with TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        with table.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        arguments: list[str | Path] = [LESIONWISE, *command.split(), table, *options, "--out", folder]
        started = perf_counter()
        ended = subprocess.run(arguments, capture_output=True, text=True, check=False)
        if ended.returncode:
            raise RuntimeError(f"`{command}` failed: {ended.stderr[-500:]}")
        return perf_counter() - started
