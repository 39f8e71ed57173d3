from datetime import date, datetime
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints, ValidationInfo, field_validator

from app.access.accounts.actor import AccountName
from app.chart.terms import Decision, Urgency
from app.platform.schemas import Label, Prose, View
from app.platform.storage.paging import Paging
from ml.schemas.presentation import InputModel
from ml.vocabulary import Pathology

MOST_SKIPPED = 100
MOST_PHRASES = 30
OPINIONS = tuple(each for each in Pathology if each is not Pathology.NO_RESIDUAL)


class NewReferral(InputModel):
    question: Prose = ""


class NewVerdict(InputModel):
    decision: Decision
    within_days: int | None = Field(
        None, ge=1, le=1826, description="How soon. With `monitor` it is the interval, and sets the recall."
    )
    diagnosis: Pathology | None = Field(None, description="The reviewer's own impression.")
    diagnosis_name: Label | None = Field(None, description="What `other_benign` or `other_malignant` is.")
    note: Prose = ""
    amends: UUID | None = Field(None, description="The id of the standing verdict, to correct it.")
    assessment_id: UUID | None = Field(
        None, description="The assessment reviewed. The verdict is refused if the case has a newer one."
    )
    question_length: int | None = Field(
        None, description="The characters of the question as read. The verdict is refused if it has more now."
    )

    @field_validator("within_days")
    @classmethod
    def _fits_the_decision(cls, days: int | None, info: ValidationInfo) -> int | None:
        if days and info.data.get("decision") is Decision.DISCHARGE:
            raise ValueError("A discharge has no date. Choose monitor to see the lesion again")
        return days

    @field_validator("diagnosis")
    @classmethod
    def _needs_no_specimen(cls, diagnosis: Pathology | None) -> Pathology | None:
        if diagnosis and diagnosis not in OPINIONS:
            raise ValueError("Only histology can find this")
        return diagnosis

    @field_validator("diagnosis_name")
    @classmethod
    def _names_another(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name and info.data.get("diagnosis") not in (Pathology.OTHER_BENIGN, Pathology.OTHER_MALIGNANT):
            raise ValueError("Say whether it is another benign or another malignant diagnosis")
        return name


class Assignment(InputModel):
    reviewer_id: UUID | None = Field(None, description="Null leaves the case to any reviewer.")


class Phrases(InputModel):
    phrases: list[Annotated[Prose, StringConstraints(min_length=1, max_length=1000)]] = Field(
        max_length=MOST_PHRASES, description="Offered beside the note. Leave out anything of a patient."
    )


class QueuePart(StrEnum):
    OVERDUE = "overdue"
    UNCLAIMED = "unclaimed"
    MINE = "mine"
    ASSIGNED = "assigned"
    SECOND_READS = "second_reads"


class QueueSelection(InputModel):
    urgency: Urgency | None = None
    practice_id: UUID | None = None
    assignee_id: UUID | None = None
    only: QueuePart | None = Field(
        None, description="The caller has claimed `mine`, and been given `assigned`."
    )


class QueueFilter(QueueSelection, Paging):
    pass


class NextCase(QueueSelection):
    skip: list[UUID] = Field([], max_length=MOST_SKIPPED, description="Cases to pass over.")


class QueueCounts(View):
    """Counting stops at 1,000. What would give the model away is null for a blind reviewer."""

    waiting: int
    overdue: int
    unclaimed: int
    mine: int
    assigned: int
    second_reads: int | None = None
    urgent: int | None = None
    soon: int | None = None
    routine: int | None = None


class ReviewPreferences(InputModel):
    blind: bool = Field(False, description="Withhold the model's result until the caller has answered.")


class SecondReadSetting(InputModel):
    percent: float = Field(ge=0, le=100, description="Of new likely-benign cases.")


class VerdictView(View):
    id: UUID
    created_at: datetime
    number: int = Field(description="1 answers the referral; each later one amends the one before.")
    assessment_id: UUID
    reviewer: AccountName
    decision: Decision
    within_days: int | None
    due_on: date | None = Field(description="The last of those days.")
    advice: str = Field(description="The decision and how soon, in words.")
    diagnosis: Pathology | None
    diagnosis_name: str | None
    impression: str | None = Field(description="The diagnosis in words.")
    note: str
    blind: bool = Field(description="By the audit trail, the reviewer had not been shown the model's result.")


class BlindReferralView(View):
    id: UUID
    created_at: datetime
    question: str
    overdue: bool
    claimed_by: AccountName | None
    claim_expires_at: datetime | None
    assigned_to: AccountName | None
    answered_at: datetime | None
    verdict: VerdictView | None = Field(description="The verdict that stands.")
    verdicts: list[VerdictView] = Field(description="Every verdict, oldest first.")


class ReferralView(BlindReferralView):
    urgency: Urgency
    due_at: datetime
    second_read: bool = Field(description="A likely-benign case that was picked at random.")
