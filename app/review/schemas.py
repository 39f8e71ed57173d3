from datetime import datetime
from uuid import UUID

from pydantic import Field

from app.accounts.actor import AccountName
from app.review.models import Decision
from app.review.urgency import Urgency
from app.schemas import Prose, View
from app.storage.paging import Paging
from ml.presentation import Entered
from ml.vocabulary import Diagnosis


class NewReferral(Entered):
    question: Prose = ""


class NewVerdict(Entered):
    decision: Decision
    diagnosis: Diagnosis | None = Field(None, description="The reviewer's own impression.")
    note: Prose = ""
    amends: UUID | None = Field(None, description="The id of the standing verdict, to correct it.")
    assessment_id: UUID | None = Field(
        None, description="The assessment reviewed. The verdict is refused if the case has a newer one."
    )


class QueueFilter(Paging):
    urgency: Urgency | None = None


class VerdictView(View):
    id: UUID
    created_at: datetime
    number: int = Field(description="1 answers the referral; each later one amends the one before.")
    assessment_id: UUID
    reviewer: AccountName
    decision: Decision
    diagnosis: Diagnosis | None
    note: str


class ReferralView(View):
    id: UUID
    created_at: datetime
    question: str
    urgency: Urgency
    due_at: datetime
    overdue: bool
    claimed_by: AccountName | None
    claim_expires_at: datetime | None
    answered_at: datetime | None
    verdict: VerdictView | None = Field(description="The verdict that stands.")
    verdicts: list[VerdictView] = Field(description="Every verdict, oldest first.")
