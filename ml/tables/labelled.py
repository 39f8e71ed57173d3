"""Images with known diagnoses: a clinic's own table, or HAM10000, ISIC and MILK10k as published."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ml.schemas.presentation import Presentation
from ml.tables.columns import Columns
from ml.tables.diagnoses import Label, label_named, read_label
from ml.tables.image_folder import ImageFolder
from ml.tables.image_names import image_id_of
from ml.tables.metadata import PresentationReader, image_id_in
from ml.tables.metadata_fields import FIELDS, IMAGE_COLUMNS
from ml.tables.reader import HeaderNotFoundError, Row, Table, TableError, read_table
from ml.tables.spelling import normalise
from ml.tables.splits import Split, place
from ml.tables.table import quoted
from ml.vocabulary import CANCERS, Diagnosis

# The diagnosis of a lesion that is in one of the benign classes, with no word on which.
BENIGN = "benign"
_KEY_COLUMNS = (*IMAGE_COLUMNS, "lesion_id")
_DIAGNOSIS_COLUMNS = ("diagnosis", "dx", "diagnostic", "label", "class")
# The ISIC Archive's diagnoses, narrowest first; its older exports have `diagnosis` and `benign_malignant`.
_ARCHIVE_COLUMNS = ("diagnosis_3", "diagnosis", "diagnosis_2", "diagnosis_1", "benign_malignant")
_NOT_DERMOSCOPY = ("clinical", "tbp", "rcm")
_MALIGNANT_COHORTS = {"benign": False, "other_malignancy": True}
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xls")

# From a row to its diagnosis as written and as understood; None leaves the row out.
Labeller = Callable[[Row], tuple[str, Label] | None]


@dataclass(frozen=True)
class LabelledImage:
    image_id: str
    path: Path | None  # None when no image folder was given
    source: str  # the row's own, else "ham10000", "milk10k" or the stem of the table's file
    diagnosis: Diagnosis | None  # None outside the eight classes
    raw_diagnosis: str
    malignant: bool | None  # needs treatment, as in "cancer risk"; None if not stated
    lesion_group: str
    split: Split
    presentation: Presentation
    skin_tone: str | None  # MILK10k's class, which is not a Fitzpatrick type
    cohort: str | None = None  # for the BCC network, whose "benign" cohort includes actinic keratosis

    @property
    def possible_classes(self) -> tuple[Diagnosis, ...]:
        """Its class; every benign class if it is known only to be benign; none outside the eight."""
        if self.diagnosis:
            return (self.diagnosis,)
        is_benign = self.raw_diagnosis.lower() == BENIGN
        return tuple(diagnosis for diagnosis in Diagnosis if is_benign and diagnosis not in CANCERS)


def read_dataset(folder: Path, splits: Path | None = None) -> list[LabelledImage]:
    """Reads a folder that holds one table of diagnoses and, at any depth, its images."""
    if not folder.is_dir():
        raise TableError(f"The folder {folder} does not exist.")
    tables = [path for path in sorted(folder.iterdir()) if path != splits and _has_diagnoses(path)]
    # The ISIC challenges unpack their ground truth into a folder of its own.
    tables = tables or sorted(folder.glob("*/*GroundTruth*.csv"))
    if not tables:
        raise TableError(f"No CSV or Excel table with image_id and diagnosis columns is in {folder}.")
    if len(tables) > 1:
        names = ", ".join(path.name for path in tables)
        raise TableError(f"{folder} has several tables of diagnoses: {names}. Keep one, or name it.")
    return read_labelled(tables[0], folder, splits)


def _has_diagnoses(path: Path) -> bool:
    # Kaggle's copy of HAM10000 has large tables of pixels, and Office leaves lock files.
    if path.suffix.lower() not in _TABLE_SUFFIXES or path.name.startswith((".", "~$", "hmnist_")):
        return False
    try:
        table = read_table(path, _KEY_COLUMNS)
    except HeaderNotFoundError:
        return False
    return bool(table.column(*_DIAGNOSIS_COLUMNS, "diagnosis_1") or _class_columns(table))


def read_labelled(table: Path, images: Path | None = None, splits: Path | None = None) -> list[LabelledImage]:
    """The table's dermoscopic images, in its order. A ground-truth file brings in its metadata file."""
    described, labeller = _described_and_labeller(table)
    reader = PresentationReader(Columns(described, FIELDS))
    rows: dict[str, Row] = {}
    facts: dict[str, tuple[str, Label, Presentation]] = {}
    for row in described.rows:
        if (row.text("image_type") or "").lower().startswith(_NOT_DERMOSCOPY) or not (named := labeller(row)):
            continue
        image_id, fact = image_id_in(row), (*named, reader.presentation(row))
        first = rows.setdefault(image_id, row)
        if facts.setdefault(image_id, fact)[1:] != fact[1:] or _placing(first) != _placing(row):
            raise row.error(f"{quoted(image_id)} is also in row {first.line}, with other values.")
    if not rows:
        raise described.error("No dermoscopic image with a diagnosis follows the header.")

    placements = place(rows, splits)
    folder = ImageFolder(images) if images else None
    source = _source(described, table)
    return [
        LabelledImage(
            image_id=image_id,
            path=folder.find(image_id, rows[image_id]) if folder else None,
            source=rows[image_id].known_text("source") or source,
            diagnosis=label.diagnosis,
            raw_diagnosis=raw_diagnosis,
            malignant=label.malignant,
            lesion_group=placements[image_id].lesion_group,
            split=placements[image_id].split,
            presentation=presentation,
            skin_tone=rows[image_id].known_text(described.column("skin_tone_class", "skin_tone")),
            cohort=normalise(rows[image_id].text("cohort") or "") or None,
        )
        for image_id, (raw_diagnosis, label, presentation) in facts.items()
    ]


def _placing(row: Row) -> list[str | None]:
    return [row.known_text(column) for column in ("lesion_id", "patient_id", "lesion_group", "split")]


def _source(described: Table, path: Path) -> str:
    if {"dx", "dx_type", "lesion_id"} <= described.columns.keys():
        return "ham10000"
    if {"isic_id", "skin_tone_class", "lesion_id"} <= described.columns.keys():
        return "milk10k"
    return path.stem


def _described_and_labeller(path: Path) -> tuple[Table, Labeller]:
    """The table with a row for each image, and how such a row is labelled."""
    table = read_table(path, _KEY_COLUMNS)
    if table.column("diagnosis_1", "benign_malignant") and table.column("isic_id", "image_name"):
        return table, _archive_label
    if table.column(*_DIAGNOSIS_COLUMNS):
        return table, _written_label
    if _class_columns(table):
        companion = next(_beside(path, "GroundTruth", "Metadata", "LesionGroupings"), None)
        if companion:
            described = read_table(companion, _KEY_COLUMNS)
            return described, _ground_truth_labeller(table, described)
        if not table.column(*IMAGE_COLUMNS):
            raise table.error("The table names lesions, not images. Put its Metadata file beside it.")
        return table, _ticked_label
    if ground_truth := next(_beside(path, "(Metadata|Supplement|LesionGroupings)", "GroundTruth"), None):
        described = read_table(next(_beside(ground_truth, "GroundTruth", "Metadata"), path), _KEY_COLUMNS)
        return described, _ground_truth_labeller(read_table(ground_truth, _KEY_COLUMNS), described)
    raise table.error('The header has no "diagnosis" column.')


def _beside(path: Path, part: str, *other_parts: str) -> Iterator[Path]:
    """Files of the same data set: named as `path` with another part, in its folder or the one above."""
    for other_part in other_parts:
        name, replaced = re.subn(part, other_part, path.name)
        if replaced:
            yield from (found for folder in path.parents[:2] if (found := folder / name).is_file())


def _written_label(row: Row) -> tuple[str, Label]:
    columns = row.table.columns_named(*_DIAGNOSIS_COLUMNS)
    if {normalise(row.text(column) or "") for column in columns} == {BENIGN}:
        return BENIGN, Label(None, False)
    # Beside the first, a `label` or `class` is often a number for a classifier.
    label = row.agreed(
        columns, lambda column: row.read(column, read_label if column == columns[0] else label_named)
    )
    if not label:
        raise row.error("No diagnosis is given. Fill it in, or remove the row.", columns[0])
    if label.malignant is None:
        label = Label(None, _MALIGNANT_COHORTS.get(normalise(row.text("cohort") or "")))
    return next(filter(None, map(row.known_text, columns))), label


def _archive_label(row: Row) -> tuple[str, Label] | None:
    """The Archive's terms are controlled, so one that is not ours is another disease, not a typo."""
    names = [name for column in _ARCHIVE_COLUMNS if (name := row.known_text(column))]
    if not names:
        return None
    if (label := label_named(names[0])) and label.diagnosis:
        return names[0], label
    return names[0], Label(None, {"malignant": True, "benign": False}.get(names[-1].lower()))


def _class_columns(table: Table) -> dict[str, Label]:
    """The columns of a table that has one for each class."""
    if not {"mel", "nv"} <= table.columns.keys():
        return {}
    return {column: label for column in table.columns if (label := label_named(column))}


def _ticked_label(row: Row) -> tuple[str, Label]:
    classes = _class_columns(row.table)
    ticked = [column for column in classes if row.yes_no(column)]
    if len(ticked) != 1:
        raise row.error(f"Exactly one diagnosis must be 1, but {len(ticked)} are.")
    return ticked[0].upper(), classes[ticked[0]]


def _ground_truth_labeller(ground_truth: Table, described: Table) -> Labeller:
    """Joins by image (ISIC) or by lesion (MILK10k)."""
    truth_key = ground_truth.require(*_KEY_COLUMNS)
    described_key = described.require(*(IMAGE_COLUMNS if truth_key in IMAGE_COLUMNS else [truth_key]))
    described_ids = {image_id_of(row.required_text(described_key)) for row in described.rows}
    labels: dict[str, tuple[str, Label]] = {}
    for row in ground_truth.rows:
        key, label = image_id_of(row.required_text(truth_key)), _ticked_label(row)
        if key not in described_ids:
            raise row.error(f"{quoted(key)} is not in {described.file}.")
        if labels.setdefault(key, label) != label:
            raise row.error(f"{quoted(key)} appears twice, with different diagnoses.")
    return lambda row: labels.get(image_id_of(row.required_text(described_key)))
