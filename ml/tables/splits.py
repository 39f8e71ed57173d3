"""Which images are for training, calibration and testing, with no lesion or patient in two of them."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ml.tables.identifiers import names_nobody
from ml.tables.metadata import image_id_in
from ml.tables.metadata_fields import IMAGE_COLUMNS
from ml.tables.reader import Row, read_table
from ml.tables.table import quoted

Split = Literal["train", "calibration", "test"]

_SPELLINGS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "calibration": "calibration",
    "val": "calibration",
    "valid": "calibration",
    "validation": "calibration",
    "test": "test",
    "testing": "test",
}


class Placement(NamedTuple):
    lesion_group: str
    split: Split


def place(rows: Mapping[str, Row], splits: Path | None) -> dict[str, Placement]:
    """Each image's group and split: from `splits`, else from its row, else by a hash of its group."""
    listed = _listed_rows(splits) if splits else {}
    patients_of: dict[str | None, set[str]] = defaultdict(set)
    for row in rows.values():
        if (lesion := row.known_text("lesion_id")) and (patient := _patient(row)):
            patients_of[lesion].add(patient)

    placements = {}
    first_seen: dict[tuple[str, ...], tuple[Split, str]] = {}
    for image_id, row in rows.items():
        if splits and image_id not in listed and "split" not in row.table.columns:
            raise row.error(f"{quoted(image_id)} is not in {splits.name}.")
        deciding = listed.get(image_id, row)
        lesion, patient = row.known_text("lesion_id"), _patient(row)
        if patient is None and len(patients_of[lesion]) == 1:
            (patient,) = patients_of[lesion]
        group = deciding.known_text("lesion_group") or patient or lesion or image_id
        split = _stated_split(deciding) if "split" in deciding.table.columns else _hashed_split(group)
        # Some clinics number each patient's lesions from 1, so a lesion id alone may not be unique.
        for kind, name in (("lesion", None if patient else lesion), ("patient", patient), ("group", group)):
            if name is None:
                continue
            other_split, other_image = first_seen.setdefault((kind, name), (split, image_id))
            if other_split != split:
                raise deciding.error(
                    f"The {kind} {quoted(name)} is in {split} here but in {other_split} for "
                    f"{quoted(other_image)}. Keep all images of a lesion, and of a patient, in one split."
                )
        placements[image_id] = Placement(group, split)
    return placements


def _patient(row: Row) -> str | None:
    patient = row.text("patient_id") or ""
    return None if names_nobody(patient) else patient


def _listed_rows(splits: Path) -> dict[str, Row]:
    table = read_table(splits, IMAGE_COLUMNS)
    table.require("split")
    listed: dict[str, Row] = {}
    for row in table.rows:
        first = listed.setdefault(image_id_in(row), row)
        if first is not row and _stated_split(first) != _stated_split(row):
            raise row.error(f"The image is also in row {first.line}, in another split.")
    return listed


def _stated_split(row: Row) -> Split:
    if split := row.choice("split", _SPELLINGS):
        return split
    raise row.error("No split is given. Write train, calibration or test, or remove the column.", "split")


def _hashed_split(group: str) -> Split:
    """70, 15 and 15 in a hundred. A group keeps its split as the table grows."""
    percentile = int.from_bytes(hashlib.sha256(group.encode()).digest()[:8]) % 100
    return "train" if percentile < 70 else "calibration" if percentile < 85 else "test"
