"""What the chart stores as JSON."""

from datetime import date
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from ml.schemas.assessment import Outcome
from ml.schemas.presentation import PatientProfile
from ml.serving.advice import cancer_risks
from ml.vocabulary import Diagnosis


class _Stored(BaseModel):
    """Declares only what the rules read, and keeps the rest as it was given, whichever model gave it."""

    model_config = ConfigDict(extra="allow", frozen=True)


class StoredReason(_Stored):
    code: str
    message: str


class StoredScores(_Stored):
    probabilities: dict[Diagnosis, float]
    cannot_rule_out: list[Diagnosis]


class StoredBcc(_Stored):
    fused: float | None


class StoredResult(_Stored):
    outcome: Outcome
    summary: str
    reasons: list[StoredReason]
    cancer_risk: float | None
    image: StoredScores | None
    bcc: StoredBcc

    @property
    def cancer_risks(self) -> dict[Diagnosis, float]:
        """With the findings. Empty if the photo gave no scores."""
        return cancer_risks(self.image.probabilities, self.bcc.fused) if self.image else {}


class Statement(BaseModel):
    """What one case says of its patient."""

    model_config = ConfigDict(frozen=True)

    day: date
    author_id: UUID
    practice_id: UUID | None = None
    patient: PatientProfile
    birth_date: date | None = None
