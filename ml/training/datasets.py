"""The labelled data that `train` and `evaluate` are given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from ml.photos.decode import decode
from ml.photos.photo import Photo, PhotoError
from ml.tables.image_names import IMAGE_SUFFIXES
from ml.tables.labelled import LabelledImage, read_dataset, read_labelled
from ml.tables.splits import Split
from ml.vocabulary import DIAGNOSES

# A source with fewer lesions of a named class than this says little about the mix of classes.
MIN_CLASSED_SHARE = 0.9
_OVERLAPPING_SOURCES = {"ham10000", "milk10k"}


class DataError(ValueError):
    """The data cannot be used as given. The message names the cause."""


@dataclass(frozen=True)
class Datasets:
    images: list[LabelledImage]
    with_findings: list[LabelledImage]  # with a path where the image is among `images`
    clinical_photos: dict[Split, list[Path]]  # taken without a dermatoscope
    findings_note: str = ""  # who or what recorded the findings

    def of_known_class(self, split: Split) -> list[LabelledImage]:
        """Those of one of the eight classes, or known only to be benign."""
        return [row for row in self.images if row.split == split and row.possible_classes and row.path]

    def check_splits(self) -> None:
        """Refuses splits that would test a model on lesions that it learnt from."""
        sources, splits = defaultdict(set), defaultdict(set)
        for row in self.images:
            if row.source in _OVERLAPPING_SOURCES:
                sources[row.lesion_group].add(row.source)
                splits[row.lesion_group].add(row.split)
        shared = [group for group, names in sources.items() if len(names) > 1]
        if not shared and set().union(*sources.values()) == _OVERLAPPING_SOURCES:
            raise DataError(
                "About a thousand MILK10k lesions are also in HAM10000, under other ids, and would be tested "
                "after being learnt. Train on one of the two, or pass --splits: a table of image_id, split "
                "and a lesion_group that is the same for such twins."
            )
        if torn := next((group for group in shared if len(splits[group]) > 1), None):
            raise DataError(f"The lesion_group {torn} is in one split in HAM10000, and another in MILK10k.")

    def as_test(self) -> "Datasets":
        photos = [path for paths in self.clinical_photos.values() for path in paths]
        return Datasets(
            [replace(row, split="test") for row in self.images],
            [replace(row, split="test") for row in self.with_findings],
            {"train": [], "calibration": [], "test": photos},
        )


def read_datasets(
    sources: Sequence[Path],
    *,
    images: Path | None = None,
    splits: Path | None = None,
    findings: Path | None = None,
    clinical_photos: Path | None = None,
    findings_note: str = "",
    need_images: bool = True,
) -> Datasets:
    """Each source is a data set's folder, or a table whose images are in `images` or else beside it."""
    rows = []
    for source in sources:
        if source.is_dir():
            rows += read_dataset(source, splits)
        else:
            rows += read_labelled(source, images or (source.parent if need_images else None), splits)
    by_id: dict[str, LabelledImage] = {}
    for row in rows:
        if (first := by_id.setdefault(row.image_id, row)) is not row:
            raise DataError(f"The image {row.image_id} is in both {first.source} and {row.source}.")
    if findings:
        with_findings = [
            _joined(row, by_id.get(row.image_id)) for row in read_labelled(findings, None, splits)
        ]
    else:
        with_findings = [row for row in rows if row.presentation.assessed_findings]
    return Datasets(rows, with_findings, _photos_by_split(clinical_photos), findings_note)


def _joined(findings: LabelledImage, image: LabelledImage | None) -> LabelledImage:
    """The image's split wins, or the two models would each be tested on what the other learnt from."""
    if image is None:
        return findings
    return replace(findings, path=image.path, split=image.split, lesion_group=image.lesion_group)


def _photos_by_split(folder: Path | None) -> dict[Split, list[Path]]:
    """A subfolder named for a split holds that split's photos; any others are for training."""
    photos: dict[Split, list[Path]] = {split: [] for split in get_args(Split)}
    for path in sorted(folder.rglob("*")) if folder else []:
        if path.suffix.lower() in IMAGE_SUFFIXES:
            photos[next((split for split in photos if split == path.parent.name), "train")].append(path)
    return photos


def labels_of(rows: Sequence[LabelledImage]) -> NDArray[np.int64]:
    """Each row's class column, or -1 if it is outside the eight classes or known only to be benign."""
    return np.array([row.diagnosis.column if row.diagnosis else -1 for row in rows], dtype=np.int64)


def possible_classes_of(rows: Sequence[LabelledImage]) -> NDArray[np.bool_]:
    """[rows, classes]: which classes each lesion may be."""
    flags = [[diagnosis in row.possible_classes for diagnosis in DIAGNOSES] for row in rows]
    return np.array(flags, dtype=bool).reshape(-1, len(DIAGNOSES))


def class_counts_of(rows: Sequence[LabelledImage]) -> tuple[int, ...]:
    """Lesions known only to be benign are shared out as the named benign ones are."""
    possible = possible_classes_of(rows)
    shares = possible * (possible[possible.sum(1) == 1].sum(0) + 1)
    return tuple((shares / shares.sum(1, keepdims=True)).sum(0).round().astype(int).tolist())


def path_of(row: LabelledImage) -> Path:
    if row.path is None:
        raise DataError(f"No image was given for {row.image_id}.")
    return row.path


def photo_of(row: LabelledImage) -> Photo:
    return read_photo(path_of(row))


def read_photo(path: Path) -> Photo:
    try:
        return decode(path.read_bytes())
    except PhotoError as error:
        raise DataError(f"{path}: {error.message}") from error
