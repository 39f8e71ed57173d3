from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import Field

from app.access.accounts.actor import AccountName
from app.chart.terms import Decision, Urgency
from app.platform.schemas import Prose, View
from app.platform.storage.paging import Paging
from ml.schemas.presentation import InputModel
from ml.vocabulary import Diagnosis

MOST_SKIPPED = 100


class NewReferral(InputModel):
    question: Prose = ""


class NewVerdict(InputModel):
    decision: Decision
    diagnosis: Diagnosis | None = Field(None, description="The reviewer's own impression.")
    note: Prose = ""
    amends: UUID | None = Field(None, description="The id of the standing verdict, to correct it.")
    assessment_id: UUID | None = Field(
        None, description="The assessment reviewed. The verdict is refused if the case has a newer one."
    )
    question_length: int | None = Field(
        None, description="The characters of the question as read. The verdict is refused if it has more now."
    )


class QueuePart(StrEnum):
    OVERDUE = "overdue"
    UNCLAIMED = "unclaimed"
    MINE = "mine"
    SECOND_READS = "second_reads"


class QueueSelection(InputModel):
    urgency: Urgency | None = None
    only: QueuePart | None = Field(None, description="`mine` are the cases that the caller has claimed.")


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
    diagnosis: Diagnosis | None
    note: str
    blind: bool = Field(description="By the audit trail, the reviewer had not been shown the model's result.")


class BlindReferralView(View):
    id: UUID
    created_at: datetime
    question: str
    overdue: bool
    claimed_by: AccountName | None
    claim_expires_at: datetime | None
    answered_at: datetime | None
    verdict: VerdictView | None = Field(description="The verdict that stands.")
    verdicts: list[VerdictView] = Field(description="Every verdict, oldest first.")


class ReferralView(BlindReferralView):
    urgency: Urgency
    due_at: datetime
    second_read: bool = Field(description="A likely-benign case that was picked at random.")
