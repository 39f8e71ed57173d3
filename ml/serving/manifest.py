"""What a bundle says about itself."""

import hashlib
from typing import Literal

from pydantic import Field

from ml.schemas.assessment import Result
from ml.schemas.thresholds import Thresholds
from ml.serving.bcc.fusion import Fusion
from ml.serving.bcc.spec import BccSpec
from ml.serving.emcd import Calibration
from ml.serving.recipe import Recipe
from ml.vocabulary import Diagnosis

MANIFEST_FILE = "manifest.json"
Stage = Literal["encoder", "second_encoder", "heads", "calibration", "bcc"]


class DataUse(Result):
    """One source's part in one stage of training."""

    stage: Stage
    source: str
    images: int
    lesions: int


class Model(Result):
    """Everything besides the graphs that decides an assessment, and where it came from."""

    classes: tuple[Diagnosis, ...]
    class_counts: tuple[int, ...] = Field(description="Of the images that the heads learnt from.")
    calibration: Calibration
    thresholds: Thresholds
    bcc: BccSpec
    fusion: Fusion
    findings_note: str = Field(
        description="Who or what recorded the findings that the BCC network learnt from."
    )
    recipe: Recipe
    data: tuple[DataUse, ...]

    @property
    def encoders(self) -> int:
        return len(self.calibration.encoders)


class Manifest(Result):
    format: Literal[2] = 2
    version: str = Field(description="A digest of the graphs and of `model`.")
    model: Model
    checksums: dict[str, str] = Field(description="The SHA-256 of every other file.")


def version_of(model_json: str, checksums: dict[str, str]) -> str:
    """Measuring a bundle again changes its figures but not its version."""
    graphs = [checksums[name] for name in sorted(checksums) if name.endswith(".onnx")]
    return hashlib.sha256("".join([model_json, *graphs]).encode()).hexdigest()[:12]
