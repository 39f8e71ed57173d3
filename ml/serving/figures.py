"""What was measured of a bundle. Aggregates only: no image is named."""

from pydantic import Field

from ml.schemas.assessment import Result
from ml.serving.bundle import FIGURES_FILE, Bundle
from ml.vocabulary import Diagnosis


class Estimate(Result):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Share(Estimate):
    count: int
    of: int


class GroupFigures(Result):
    """A figure is None where the group has no image to measure it on."""

    images: int
    cancer_auc: Estimate | None
    cancers_missed: Share | None = Field(description="Cancers ending `likely_benign`.")
    benign_cleared: Share | None = Field(description="Benign lesions ending `likely_benign`.")
    referred: Share | None


class SourceFigures(GroupFigures):
    balanced_accuracy: Estimate | None = Field(description="After dividing by the training prior.")
    calibration_error: float | None
    cancers_suspicious: Share | None
    benign_suspicious: Share | None
    retake: Share | None
    melanomas_missed: Share | None = None
    disagreement_auc: Estimate | None = Field(
        None, description="For telling errors from right answers of like risk. At 0.5 it adds nothing."
    )


class ClassFigures(Result):
    images: int
    named_first: Share | None
    not_ruled_out: Share | None
    likely_benign: Share | None


class NevusTask(Result):
    """The EMCD paper's task, nevus against the rest."""

    accuracy: float
    sensitivity: float
    specificity: float
    auc: float
    calibration_error: float
    usen_at_paper_uspe: float


class BccFigures(Result):
    bcc: int
    benign: int
    findings_auc: Estimate | None
    image_auc: Estimate | None
    fused_auc: Estimate | None


class Stability(Result):
    outcome_changed: Share | None
    suspicious_to_benign: Share | None
    cancers_missed: Share | None
    benign_cleared: Share | None


class Figures(Result):
    sources: dict[str, SourceFigures]
    classes: dict[Diagnosis, ClassFigures]
    groups: dict[str, dict[str, GroupFigures]] = Field(description="By age, sex, site and skin tone.")
    mean_not_ruled_out: float | None
    nevus_task: dict[str, NevusTask]
    bcc: BccFigures | None
    outside_classes: dict[str, dict[str, int]] = Field(description="Outcomes by diagnosis as written.")
    clinical_photos_retaken: Share | None
    unusable_cleared: dict[str, Share | None]
    stability: dict[str, Stability]


def figures_of(bundle: Bundle) -> Figures | None:
    """None for a bundle that was trained without a test split."""
    path = bundle.folder / FIGURES_FILE
    return Figures.model_validate_json(path.read_bytes()) if path.exists() else None
