"""What the model gives for one lesion."""

from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ml.vocabulary import Diagnosis


class Outcome(StrEnum):
    RETAKE = "retake"
    SUSPICIOUS = "suspicious"
    UNCERTAIN = "uncertain"
    LIKELY_BENIGN = "likely_benign"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Reason(Result):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="For people.")


class Scores(NamedTuple):
    """What the referral thresholds are compared with."""

    cancer_risk: float
    melanoma_risk: float
    entropy: float


class Region(Result):
    """A part of the upright photo, in shares of its width and height from the top left corner."""

    left: float
    top: float
    right: float
    bottom: float


class ImageResult(Result):
    probabilities: dict[Diagnosis, float]
    cancer_risk: float = Field(description="The sum of mel, bcc, scc and akiec.")
    entropy: float = Field(description="Predictive entropy in nats: disagreement plus ambiguity.")
    disagreement: float = Field(
        description="The part of the entropy that comes from encoders, heads and passes differing."
    )
    ambiguity: float = Field(description="The part of the entropy that remains: the image itself is unclear.")
    member_cancer_risks: list[float] = Field(description="The cancer risk according to each member.")
    cannot_rule_out: list[Diagnosis] = Field(
        description="The likeliest diagnoses, down to the last that reaches its cut-off."
    )
    unfamiliarity: float = Field(description="Distance from the training images; above 1 is referred.")
    region: Region | None = Field(None, description="The most worrying part, which these scores describe.")
    assessed_regions: list[Region] = Field([], description="The skin that the model looked at.")

    @property
    def scores(self) -> Scores:
        return Scores(self.cancer_risk, self.probabilities[Diagnosis.MEL], self.entropy)


class BccScores(Result):
    """Probabilities of basal cell carcinoma only. A low score says nothing about other cancers."""

    findings: float | None = None
    image: float | None = None
    fused: float | None = None
    effects: dict[str, float] = Field(
        {}, description="For each assessed finding, the findings score minus the score without it."
    )


class Assessment(Result):
    outcome: Outcome
    refer_to_expert: bool
    summary: str = Field(description="The outcome in one sentence; names the cancer when suspicious.")
    advice: str = Field(description="What to do next.")
    reasons: list[Reason] = Field(description="Why the case is referred or must be retaken.")
    cancer_risk: float | None = Field(
        None, description="The risk that decided the outcome: the image's, raised by any findings."
    )
    image: ImageResult | None
    bcc: BccScores
    model_version: str
