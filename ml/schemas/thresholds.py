"""The referral thresholds, and the outcome that they give on the image's scores alone."""

from typing import NamedTuple, Self

from pydantic import Field, model_validator

from ml.schemas.assessment import Outcome, Scores
from ml.schemas.presentation import InputModel


class Thresholds(InputModel):
    """A bundle ships with these; a clinic may set its own."""

    benign_cancer_risk: float = Field(ge=0, le=0.5, title="Likely benign: cancer risk below")
    benign_melanoma_risk: float = Field(ge=0, le=0.5, title="Likely benign: melanoma probability below")
    suspicious_cancer_risk: float = Field(gt=0, le=1, title="Suspicious: cancer risk from")
    max_entropy: float = Field(gt=0, le=2.08, title="Refer: entropy above")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.benign_cancer_risk > self.suspicious_cancer_risk:
            raise ValueError("The likely-benign cancer risk must not exceed the suspicious one.")
        return self


class Triage(NamedTuple):
    outcome: Outcome
    between_thresholds: bool
    high_uncertainty: bool

    @property
    def referred(self) -> bool:
        return self.between_thresholds or self.high_uncertainty


def triage(scores: Scores, thresholds: Thresholds) -> Triage:
    high_uncertainty = scores.entropy > thresholds.max_entropy
    if scores.cancer_risk >= thresholds.suspicious_cancer_risk:
        return Triage(Outcome.SUSPICIOUS, False, high_uncertainty)
    low_risk = (
        scores.cancer_risk < thresholds.benign_cancer_risk
        and scores.melanoma_risk < thresholds.benign_melanoma_risk
    )
    outcome = Outcome.LIKELY_BENIGN if low_risk and not high_uncertainty else Outcome.UNCERTAIN
    return Triage(outcome, not low_risk, high_uncertainty)
