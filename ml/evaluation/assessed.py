"""Labelled images with the assessments that the served path gives them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ml.evaluation.metrics import Flags, share
from ml.photos.photo import Photo
from ml.schemas.assessment import Assessment, Outcome
from ml.schemas.presentation import Presentation
from ml.serving.assessor import Assessor
from ml.serving.cores import CORES
from ml.serving.emcd import Floats
from ml.serving.figures import Share
from ml.tables.labelled import LabelledImage
from ml.training.datasets import MIN_CLASSED_SHARE, labels_of, photo_of
from ml.vocabulary import CANCER_COLUMNS, DIAGNOSES

Item = TypeVar("Item")
Done = TypeVar("Done")


def on_every_core(work: Callable[[Item], Done], items: Sequence[Item], title: str) -> list[Done]:
    with ThreadPoolExecutor(CORES) as pool:
        return list(tqdm(pool.map(work, items), title, len(items)))


@dataclass(frozen=True)
class Assessed:
    rows: Sequence[LabelledImage]
    assessments: Sequence[Assessment]

    @classmethod
    def of(
        cls,
        assessor: Assessor,
        rows: Sequence[LabelledImage],
        title: str,
        *,
        photo: Callable[[LabelledImage], Photo] = photo_of,
        with_findings: bool = False,
    ) -> Self:
        """From the photo alone, unless `with_findings` also enters all that the row records."""

        def assess(row: LabelledImage) -> Assessment:
            return assessor.assess(photo(row), row.presentation if with_findings else Presentation())

        return cls(rows, on_every_core(assess, rows, title))

    def where(self, flags: Sequence[bool] | Flags) -> Self:
        return type(self)(list(compress(self.rows, flags)), list(compress(self.assessments, flags)))

    def by(self, key: Callable[[LabelledImage], str]) -> dict[str, Self]:
        keys = np.array([key(row) for row in self.rows])
        return {str(name): self.where(keys == name) for name in np.unique(keys)}

    def ending(self, outcome: Outcome) -> Flags:
        return np.array([assessment.outcome is outcome for assessment in self.assessments], dtype=bool)

    @cached_property
    def scored(self) -> Self:
        """Without the retakes, which have no probabilities."""
        return self.where([assessment.image is not None for assessment in self.assessments])

    @cached_property
    def classed(self) -> Self:
        """The scored images of a known class. Empty if many are known only to be benign."""
        has_class = self.scored.labels >= 0
        return self.scored.where(has_class & (has_class.sum() >= MIN_CLASSED_SHARE * len(has_class)))

    @cached_property
    def probabilities(self) -> Floats:
        """[scored images, classes]."""
        images = [assessment.image for assessment in self.assessments if assessment.image]
        return np.array([list(image.probabilities.values()) for image in images]).reshape(-1, len(DIAGNOSES))

    @property
    def cancer_risk(self) -> Floats:
        return np.asarray(self.probabilities[:, CANCER_COLUMNS].sum(1))

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return labels_of(self.rows)

    @property
    def is_cancer(self) -> Flags:
        return np.isin(self.labels, CANCER_COLUMNS)

    @property
    def lesions(self) -> NDArray[np.str_]:
        return np.array([row.lesion_group for row in self.rows])

    @property
    def cancers_missed(self) -> Share | None:
        return share(self.ending(Outcome.LIKELY_BENIGN)[self.is_cancer])

    @property
    def benign_cleared(self) -> Share | None:
        return share(self.ending(Outcome.LIKELY_BENIGN)[~self.is_cancer])
