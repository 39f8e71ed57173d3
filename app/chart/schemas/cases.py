"""A case as it is entered and as it is shown."""

from datetime import date, datetime
from typing import Self
from uuid import UUID

from pydantic import Field, ValidationError, model_validator

from app.access.accounts.actor import AccountName
from app.chart.care.models import Need
from app.chart.cases.models import Case, CaseStatus, ImageKind, Signoff
from app.chart.cases.standing import Standing, standing_of
from app.chart.patients.models import Side
from app.chart.review.urgency import Urgency
from app.chart.schemas.care import ImpressionView, PlanView
from app.chart.schemas.histology import HistologyView
from app.chart.schemas.review import ReferralView, VerdictView
from app.platform.errors import Invalid
from app.platform.schemas import Instant, Label, Prose, View
from app.platform.storage.paging import Paging
from ml.schemas.assessment import Assessment, Outcome
from ml.schemas.presentation import Concern, InputModel, LesionExam, PatientProfile, Presentation
from ml.schemas.thresholds import Thresholds
from ml.vocabulary import CANCERS, Diagnosis, FindingName


class PatientIdentity(InputModel):
    identifier: Label | None = Field(None, description="Such as a record number. None for a quick case.")
    issuer: Label | None = Field(None, description="Who gave the identifier, if not this clinic.")

    @model_validator(mode="after")
    def _issuer_needs_identifier(self) -> Self:
        if self.issuer and not self.identifier:
            raise ValueError("An issuer needs an identifier.")
        return self


class PatientEntry(PatientProfile, PatientIdentity):
    pass


class LesionEntry(LesionExam):
    id: UUID | None = Field(None, description="A lesion seen before, to add this case to its timeline.")
    side: Side | None = None


class NewCase(Presentation):
    patient: PatientEntry = PatientEntry()
    lesion: LesionEntry = LesionEntry()
    external_id: Label | None = Field(None, description="Your own system's id for this case.")
    question: Prose = Field("", description="For the expert. Asking one refers the case.")
    impression: Diagnosis | None = Field(
        None, description="Your own, before the result. A cancer counts as suspecting malignancy."
    )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return cls.model_validate_json(text.strip() or "{}")
        except ValidationError as error:
            raise Invalid.from_pydantic(error.errors(), whole="case") from None

    @property
    def presentation(self) -> Presentation:
        """What the model is told: nothing that identifies the patient."""
        implied = {"asks_expert": bool(self.question), "suspects_malignancy": self.impression in CANCERS}
        return Presentation(
            patient=PatientProfile(**self.patient.model_dump(include=set(PatientProfile.model_fields))),
            lesion=LesionExam(**self.lesion.model_dump(include=set(LesionExam.model_fields))),
            findings=self.findings,
            concern=self.concern.model_copy(update={name: True for name in implied if implied[name]}),
        )


class Filing(InputModel):
    """Where a case belongs. With neither a patient nor a lesion, it becomes a quick case."""

    patient: PatientIdentity = PatientIdentity()
    lesion_id: UUID | None = Field(None, description="A lesion on record. By default, a new one.")
    side: Side | None = Field(None, description="Of the new lesion. Left out, it stays as it was.")


class CaseFilter(Paging):
    status: CaseStatus | None = None
    outcome: Outcome | None = None
    urgency: Urgency | None = None
    created_since: Instant | None = None
    created_before: Instant | None = None
    mine: bool = Field(False, description="Only cases that the caller created.")
    patient_id: UUID | None = None
    lesion_id: UUID | None = None
    external_id: Label | None = None
    changed_since: Instant | None = Field(None, description="Lists by time of change, oldest first.")


class CaseSearch(CaseFilter):
    """Holds patient data, so it travels in a request's body."""

    patient_identifier: Label | None = None


class CasePatient(PatientEntry):
    id: UUID | None = Field(description="Null for a quick case.")


class CaseLesion(LesionExam):
    id: UUID
    side: Side | None


class ImageView(View):
    id: UUID
    created_at: datetime
    kind: ImageKind
    sha256: str
    media_type: str = Field(description="Of the original. What is served is always JPEG.")
    size_bytes: int
    width: int
    height: int


class AssessmentView(View):
    id: UUID
    created_at: datetime
    image_id: UUID
    presentation: Presentation
    thresholds: Thresholds
    result: Assessment


class CaseWarning(View):
    code: str = Field(description="`image_under_another_patient`.")
    message: str
    case_id: UUID = Field(description="The other case.")

    @classmethod
    def of_same_image(cls, case_id: UUID | None) -> list[Self]:
        message = "The same image is already filed under another patient. Check whose it is."
        return [cls(code="image_under_another_patient", message=message, case_id=case_id)] if case_id else []


class CaseView(View):
    id: UUID
    status: CaseStatus
    standing: Standing = Field(description="Show this, not the bare assessment, which others may overrule.")
    signoff: Signoff = Field(description="Preliminary until a plan or a verdict signs the latest assessment.")
    need: Need | None = Field(description="What the case asks of its clinician now.")
    warnings: list[CaseWarning]
    urgency: Urgency
    external_id: str | None
    created_at: datetime
    updated_at: datetime
    created_by: AccountName
    patient: CasePatient
    lesion: CaseLesion
    findings: dict[FindingName, bool | None]
    concern: Concern
    assessment: Assessment = Field(description="The latest.")
    assessment_id: UUID
    assessed_at: datetime
    thresholds: Thresholds
    image_id: UUID = Field(description="The image of the latest assessment.")
    images: list[ImageView]
    referral: ReferralView | None = Field(description="The latest.")
    plan: PlanView | None = Field(description="The plan that stands.")
    plans: list[PlanView] = Field(description="Every plan, oldest first.")
    recall_on: date | None = Field(description="The plan's recall, until the lesion has been seen again.")
    biopsy_planned_at: datetime | None = Field(description="Set while histology is outstanding.")
    impressions: list[ImpressionView] = Field(description="Oldest first.")
    histology: HistologyView | None = Field(description="The result that stands.")
    histology_results: list[HistologyView] = Field(description="With amendments, oldest first.")
    earlier_assessments: list[AssessmentView]
    earlier_referrals: list[ReferralView]

    @property
    def verdict(self) -> VerdictView | None:
        """The newest, even while a later referral waits."""
        referrals = (self.referral, *reversed(self.earlier_referrals))
        return next((referral.verdict for referral in referrals if referral and referral.verdict), None)

    @property
    def exported_outcome(self) -> str:
        """Never `likely_benign` when histology, an expert or a clinician says otherwise."""
        doubted = self.assessment.outcome is Outcome.LIKELY_BENIGN and not self.standing.reassuring
        return "not_cleared" if doubted else self.assessment.outcome.value

    @classmethod
    def of(cls, case: Case) -> Self:
        latest, lesion, patient = case.latest, case.lesion, case.lesion.patient
        presentation = latest.presentation
        return cls.model_validate(
            {
                "id": case.id,
                "status": case.status,
                "standing": standing_of(case),
                "signoff": case.signoff,
                "need": case.need,
                "warnings": CaseWarning.of_same_image(case.same_image_case_id),
                "urgency": case.urgency,
                "external_id": case.external_id,
                "created_at": case.created_at,
                "updated_at": case.updated_at,
                "created_by": case.created_by,
                "patient": {
                    **dict(presentation.patient),
                    "id": patient and patient.id,
                    "identifier": patient and patient.identifier,
                    "issuer": (patient and patient.issuer) or None,
                },
                "lesion": {**dict(presentation.lesion), "id": lesion.id, "side": lesion.side},
                "findings": presentation.findings,
                "concern": presentation.concern,
                "assessment": latest.result,
                "assessment_id": latest.id,
                "assessed_at": latest.created_at,
                "thresholds": latest.thresholds,
                "image_id": latest.image_id,
                "images": case.images,
                "referral": case.referral,
                "plan": case.plan,
                "plans": case.plans,
                "recall_on": case.recall_on,
                "biopsy_planned_at": case.biopsy_planned_at,
                "impressions": case.impressions,
                "histology": case.histology,
                "histology_results": case.histology_results,
                "earlier_assessments": case.assessments[:-1],
                "earlier_referrals": case.referrals[:-1],
            }
        )
