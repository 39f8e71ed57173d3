"""Putting a case in the queue."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.access import lock_case
from app.chart.cases.models import Case
from app.chart.cases.progress import urgency_now
from app.chart.changes import record_change
from app.chart.review.models import Referral
from app.chart.schemas.cases import CaseView
from app.chart.schemas.review import NewReferral
from app.platform.clinic import Clinic
from app.platform.storage.tables import now


def refer_case(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewReferral) -> CaseView:
    with clinic.db.write() as session:
        case = lock_case(session, actor, case_id)
        open_referral(case, actor, question=new.question)
        return record_change(session, actor, case, "case.referred")


def open_referral(case: Case, actor: Actor, *, question: str = "", second_read: bool = False) -> None:
    """A case already in the queue gains the question, and can only become more urgent."""
    urgency = urgency_now(case)
    due_at = now() + urgency.time_allowed
    if (referral := case.open_referral) is None:
        case.referrals.append(
            Referral(
                referrer_id=actor.id,
                question=question,
                urgency=urgency,
                due_at=due_at,
                second_read=second_read,
                claimant=None,
                verdicts=[],
            )
        )
        return
    if question or case.latest.result.refer_to_expert:
        referral.second_read = False  # it now waits for a reason, and no longer by chance
    if question not in referral.question:
        referral.question = f"{referral.question}\n\n{question}".strip()
    if urgency.time_allowed < referral.urgency.time_allowed:
        referral.urgency, referral.due_at = urgency, min(due_at, referral.due_at)
