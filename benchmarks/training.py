"""Refitting and evaluating from the command line, on a clinic's table and on one ten times its size."""

import csv
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.photos import DATA
from benchmarks.running import LESIONWISE
from benchmarks.timing import report, seconds
from ml.datasets import read_datasets

USUAL_IMAGES = 300


def main() -> None:
    rows = read_datasets([DATA / "milk10k"]).of_known_class("train")
    with TemporaryDirectory() as folder:

        def run(*arguments: object) -> float:
            command = [str(LESIONWISE), *map(str, arguments), "--out", folder]
            return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

        tables = [Path(folder, f"{size}.csv") for size in (USUAL_IMAGES, 10 * USUAL_IMAGES)]
        for table in tables:
            with table.open("w", newline="") as file:
                labels = [(row.image_id, row.diagnosis) for row in rows[: int(table.stem)]]
                csv.writer(file).writerows([("image_id", "diagnosis"), *labels])
        for work in (["train"], ["evaluate", "--every-image"]):
            usual, large = (run(*work, table, "--images", DATA / "milk10k" / "images") for table in tables)
            report(
                f"`{work[0]}`, ten times the images",
                large / usual,
                "<= 10",
                f"{large:.0f} s against {usual:.0f}",
            )
        report(
            "`train --part bcc`, seconds", run("train", DATA / "findings.csv", "--part", "bcc"), "minutes", ""
        )
