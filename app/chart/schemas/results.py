"""A model's result as the API gives it. A field that older results lack needs a default."""

from pydantic import Field

from app.platform.schemas import View
from ml.schemas.assessment import Outcome
from ml.vocabulary import Diagnosis


class ReasonView(View):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="For people.")


class RegionView(View):
    """A part of the upright photo, in shares of its width and height from the top left corner."""

    left: float
    top: float
    right: float
    bottom: float


class ImageScoresView(View):
    probabilities: dict[Diagnosis, float]
    cancer_risk: float = Field(description="From the image alone: the sum of mel, bcc, scc and akiec.")
    entropy: float = Field(description="Predictive entropy in nats: disagreement plus ambiguity.")
    disagreement: float = Field(description="The part of the entropy that comes from members disagreeing.")
    ambiguity: float = Field(description="The part of the entropy that each member finds in the image.")
    member_cancer_risks: list[float] = Field(description="The cancer risk according to each member.")
    cannot_rule_out: list[Diagnosis] = Field(description="Conformal prediction set, most probable first.")
    unfamiliarity: float = Field(description="Distance from the training images; above 1 is referred.")
    region: RegionView | None = Field(
        None, description="The most worrying part, which these scores describe."
    )
    assessed_regions: list[RegionView] = Field([], description="The skin that the model looked at.")


class BccScoresView(View):
    """Probabilities of basal cell carcinoma only. A low score says nothing about other cancers."""

    findings: float | None
    image: float | None
    fused: float | None
    effects: dict[str, float] = Field(
        description="For each assessed finding, the findings score minus the score without it."
    )


class ResultView(View):
    """What the model said at the time. In a case, act on `standing.code` instead."""

    outcome: Outcome
    refer_to_expert: bool = Field(
        description="The model wanted a second opinion. False does not mean benign: see `outcome`."
    )
    summary: str = Field(description="The outcome in one sentence; names the cancer when suspicious.")
    advice: str = Field(description="What to do next.")
    reasons: list[ReasonView] = Field(description="Why the case is referred or must be retaken.")
    cancer_risk: float | None = Field(
        description="The risk that decided the outcome: the image's, raised by any findings. "
        "Null if the image was not scored."
    )
    image: ImageScoresView | None
    bcc: BccScoresView
    model_version: str


class ThresholdsView(View):
    """Those that judged a result."""

    benign_cancer_risk: float
    benign_melanoma_risk: float
    suspicious_cancer_risk: float
    max_entropy: float
