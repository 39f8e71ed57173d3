"""Which model and thresholds new assessments use."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ml.assessor import Assessor
from ml.bundle import SHIPPED_BUNDLE, load_bundle
from ml.thresholds import Thresholds


@dataclass(frozen=True)
class ActiveModel:
    assessor: Assessor
    thresholds: Thresholds


class ModelSource:
    def __init__(self, bundle_dir: Path | None) -> None:
        self._bundle_dir = bundle_dir or SHIPPED_BUNDLE

    def current(self) -> ActiveModel:
        """Ask once per assessment, so that the model and its thresholds belong together."""
        assessor = load_assessor(self._bundle_dir)
        return ActiveModel(assessor, assessor.bundle.thresholds)


@lru_cache(maxsize=2)
def load_assessor(bundle_dir: Path) -> Assessor:
    return Assessor(load_bundle(bundle_dir))
