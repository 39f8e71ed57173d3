"""All that a reviewer sees of one case."""

from uuid import UUID

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import find_case, no_such_case, visible_cases
from app.chart.models import Case, Verdict
from app.chart.review.blind import ReviewedCase, has_seen_only_blind, show_to_reviewer
from app.chart.schemas.review import VerdictView
from app.chart.terms import CaseStatus
from app.chart.withholding import REVEALED
from app.platform.clinic import Clinic
from app.platform.schemas import View

_MOST_VISITS = 20


class ReviewView(View):
    case: ReviewedCase
    other_visits: list[ReviewedCase] = Field(description="The lesion's latest 20 other cases, newest first.")
    withheld: bool = Field(description="The model's results are left out.")
    counts_as_blind: bool = Field(description="The caller has not been shown this case's result anywhere.")
    undone: VerdictView | None = Field(description="The caller's verdict, if they have undone it.")


def read_review(clinic: Clinic, actor: Actor, *, case_id: UUID, reveal: bool = False) -> ReviewView:
    with clinic.db.read() as session:
        case = find_case(session, actor, case_id)
        withholds = actor.blind and case.status is CaseStatus.AWAITING_REVIEW
        others = visible_cases(actor).where(Case.lesion_id == case.lesion_id, Case.id != case.id)
        visits = sorted(session.scalars(others), key=lambda visit: visit.created_at, reverse=True)
    blind, action = withholds and not reveal, REVEALED if withholds and reveal else "case.viewed"
    if not (shown := show_to_reviewer(clinic, actor, [case], blind=blind, action=action)):
        raise no_such_case()
    others_wait = actor.blind and any(visit.status is CaseStatus.AWAITING_REVIEW for visit in visits)
    other_visits = show_to_reviewer(clinic, actor, visits[:_MOST_VISITS], blind=blind or others_wait)
    with clinic.db.read() as session:
        unseen = blind and has_seen_only_blind(session, actor, case_id)
        undone = _undone(session, actor, shown[0])
    return ReviewView(
        case=shown[0], other_visits=other_visits, withheld=blind, counts_as_blind=unseen, undone=undone
    )


def read_answered(clinic: Clinic, actor: Actor, *, case_id: UUID) -> ReviewedCase | None:
    """The case, while the actor's verdict is its last word."""
    with clinic.db.read() as session:
        answered = visible_cases(actor).where(Case.id == case_id, Case.status != CaseStatus.AWAITING_REVIEW)
        cases = session.scalars(answered).all()
    for case in show_to_reviewer(clinic, actor, cases, blind=actor.blind):
        if case.referral and case.referral.verdict and case.referral.verdict.reviewer.id == actor.id:
            return case
    return None


def _undone(session: Session, actor: Actor, case: ReviewedCase) -> VerdictView | None:
    if case.referral is None or case.referral.verdict:
        return None
    own = select(Verdict).filter_by(referral_id=case.referral.id, reviewer_id=actor.id)
    verdict = session.scalar(own.order_by(Verdict.created_at.desc()).limit(1))
    return VerdictView.model_validate(verdict) if verdict else None
