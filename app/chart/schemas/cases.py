"""A case as it is shown."""

from datetime import date, datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field

from app.access.accounts.actor import AccountName
from app.access.accounts.schemas import PracticeView
from app.chart.body_map.pins import Pin
from app.chart.details import LesionHistory, PatientFacts
from app.chart.schemas.care import ImpressionView, PlanView
from app.chart.schemas.histology import HistologyView
from app.chart.schemas.results import ReasonView, ResultView, ThresholdsView
from app.chart.schemas.review import ReferralView, VerdictView
from app.chart.terms import Action, CaseStatus, ImageKind, Need, Signoff, StandingCode, Urgency
from app.platform.schemas import View
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import Concern, LesionExam, PatientProfile, Presentation
from ml.vocabulary import FindingName, Pathology, Side

Tone = Literal["danger", "warning", "info", "good", "neutral"]


class Standing(View):
    """The conclusion, by the best evidence: histology, then a signed plan or verdict, then the model."""

    code: StandingCode = Field(
        description="**The one field to act on.** `suspicious` and `cancer_on_histology` call for a plan. "
        "`uncertain` waits for an expert, and `retake` for a usable photo. `not_cleared` means that the "
        "record forbids calling it benign. Only `likely_benign` and `benign_on_histology` reassure."
    )
    title: str
    summary: str
    advice: str = Field(description="What to do next.")
    reasons: list[ReasonView] = Field(
        description="Why an expert or a retake is needed, by what is known now."
    )
    tone: Tone = Field(description="How to draw it. Only a reassuring result is `good`.")
    reassuring: bool = Field(description="The code is `likely_benign` or `benign_on_histology`.")
    sets_model_aside: bool = Field(
        description="The code is not the model's outcome: do not quote the model's risk beside it."
    )
    cancer: bool = Field(description="The code is `cancer_on_histology`. False does not mean benign.")
    diagnosis: Pathology | None = Field(description="The lesion's histology, if the code rests on it.")


class CasePatient(PatientFacts, PatientProfile):
    id: UUID | None = Field(description="Null for a quick case.")
    identifier: str | None
    issuer: str | None


class CaseLesion(LesionHistory, LesionExam):
    id: UUID
    number: int | None = Field(description="Counted from 1 within the patient. Null for a quick case.")
    side: Side | None
    label: str | None
    pin: Pin | None = Field(description="Its place on the body map.")


class ImageView(View):
    id: UUID
    created_at: datetime
    kind: ImageKind
    taken_on: date | None = Field(description="The photo's own date, if that is before its upload.")
    sha256: str
    media_type: str = Field(description="Of the original. What is served is always JPEG.")
    size_bytes: int
    width: int
    height: int


class AssessmentView(View):
    id: UUID
    created_at: datetime
    image_id: UUID
    presentation: Presentation = Field(description="What the model was told.")
    entered: Presentation = Field(description="The part of it that was entered in this case.")
    thresholds: ThresholdsView
    result: ResultView


class CaseWarning(View):
    code: str = Field(description="`image_under_another_patient` or `contradicts_record`.")
    message: str
    case_id: UUID | None = Field(None, description="The other case, if there is one.")

    @classmethod
    def of_same_image(cls, case_id: UUID | None) -> list[Self]:
        message = "The same image is already filed under another patient. Check whose it is."
        return [cls(code="image_under_another_patient", message=message, case_id=case_id)] if case_id else []


class CaseView(View):
    id: UUID
    standing: Standing = Field(description="Show this and act on its `code`. It may overrule `assessment`.")
    status: CaseStatus
    signoff: Signoff = Field(description="Preliminary until a plan or a verdict signs the latest assessment.")
    signers: list[AccountName] = Field(description="Whose verdict and plan sign it.")
    need: Need | None = Field(description="What the case asks of its clinician now.")
    warnings: list[CaseWarning]
    urgency: Urgency
    requested_urgency: Urgency | None
    external_id: str | None
    order_number: str | None
    visit_id: UUID | None
    created_at: datetime
    updated_at: datetime
    created_by: AccountName
    practice: PracticeView | None = Field(description="Set if a referrer sent it.")
    patient: CasePatient = Field(
        description="As entered, with gaps filled from the patient's record and other cases."
    )
    lesion: CaseLesion
    findings: dict[FindingName, bool | None]
    concern: Concern
    entered: Presentation = Field(description="What was entered in this case itself.")
    assessment: ResultView = Field(description="The model's result for `image_id`, as it was given.")
    assessment_id: UUID
    assessed_at: datetime
    thresholds: ThresholdsView
    image_id: UUID = Field(description="The image that was assessed: of several views, the most worrying.")
    view_ids: list[UUID] = Field(description="The dermoscopic images since the last retake.")
    images: list[ImageView] = Field(description="Those not withdrawn.")
    referral: ReferralView | None = Field(description="The latest.")
    plan: PlanView | None = Field(description="The plan that stands.")
    plans: list[PlanView] = Field(description="Every plan, oldest first.")
    allowed_actions: list[Action] = Field(
        description="What the caller may plan. A referrer follows the expert."
    )
    recall_on: date | None = Field(description="The plan's recall, until the lesion has been seen again.")
    biopsy_planned_at: datetime | None = Field(description="Set while histology is outstanding.")
    awaits_specimen: bool = Field(
        description="A result recorded here would answer a planned biopsy or excision."
    )
    feared: bool = Field(description="Cancer has been feared or found, so a discharge needs a `note`.")
    impressions: list[ImpressionView] = Field(description="Oldest first.")
    histology: HistologyView | None = Field(description="The gravest of `specimens`.")
    specimens: list[HistologyView] = Field(
        description="The result that stands for each of the case's specimens."
    )
    histology_results: list[HistologyView] = Field(description="With amendments, oldest first.")
    unread_histology_ids: list[UUID] = Field(
        description="Results with no plan since, and not marked as seen."
    )
    overruled_ids: list[UUID] = Field(
        description="Verdicts and plans that histology has proved wrong, or whose photo was withdrawn."
    )
    earlier_assessments: list[AssessmentView]
    earlier_referrals: list[ReferralView]

    @property
    def verdict(self) -> VerdictView | None:
        """The newest, even while a later referral waits."""
        referrals = (self.referral, *reversed(self.earlier_referrals))
        return next((referral.verdict for referral in referrals if referral and referral.verdict), None)

    @property
    def has_photo(self) -> bool:
        return any(image.id == self.image_id for image in self.images)

    @property
    def exported_outcome(self) -> str:
        """Never `likely_benign` when histology, an expert or a clinician says otherwise."""
        doubted = self.assessment.outcome is Outcome.LIKELY_BENIGN and not self.standing.reassuring
        return "not_cleared" if doubted else self.assessment.outcome.value
