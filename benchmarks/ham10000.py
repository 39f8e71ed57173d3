"""HAM10000's lesions, for the measurements that need their labels."""

import argparse
import csv
import random
from collections import defaultdict

from app.features.dashboard.statistics import Share
from benchmarks.photos import DATA
from ml.photos.decode import decode
from ml.photos.photo import Photo

Row = dict[str, str]


def named_split() -> str:
    parser = argparse.ArgumentParser()
    parser.add_argument("split", choices=("train", "calibration", "test"))
    return str(parser.parse_args().split)


def lesions_in(split: str) -> list[list[Row]]:
    """The images of each lesion, all in a seeded order."""
    with (DATA / "splits.csv").open() as file:
        groups = {
            row["image_id"]: row["lesion_group"] for row in csv.DictReader(file) if row["split"] == split
        }
    with (DATA / "ham10000" / "HAM10000_metadata.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["image_id"] in groups]
    random.Random(0).shuffle(rows)
    lesions = defaultdict(list)
    for row in rows:
        lesions[row["lesion_id"]].append(row | {"group": groups[row["image_id"]]})
    return list(lesions.values())


def photo_of(row: Row) -> Photo:
    return decode((DATA / "ham10000" / "images" / f"{row['image_id']}.webp").read_bytes())


def share(count: int, total: int) -> str:
    """Two cells of a table, with Wilson's 95% interval."""
    found = Share.of(count, total)
    return f"{count} of {total} | {found.value:.1%} ({found.low:.1%} to {found.high:.1%})"
