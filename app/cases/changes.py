"""The last step of every change to a case."""

from sqlalchemy.orm import Session

from app.accounts.actor import Actor
from app.audit.trail import audit
from app.cases.models import Case, CaseStatus
from app.cases.schemas import CaseView
from app.review.models import Decision
from app.review.urgency import urgency_of
from app.storage.tables import now
from ml.assessment import Outcome

_STATUS_WITHOUT_VERDICT = {
    Outcome.RETAKE: CaseStatus.NEEDS_RETAKE,
    Outcome.SUSPICIOUS: CaseStatus.NEEDS_PLAN,
    Outcome.UNCERTAIN: CaseStatus.NEEDS_PLAN,
    Outcome.LIKELY_BENIGN: CaseStatus.ASSESSED,
}


def record_change(session: Session, actor: Actor, case: Case, action: str, **details: str) -> CaseView:
    """Bring the derived columns up to date and audit the change, inside the caller's transaction."""
    case.outcome = case.latest.outcome
    case.urgency = urgency_of(case.latest.result, case.latest.presentation.concern)
    if referral := case.open_referral:
        case.urgency = referral.urgency
    case.status = _status_of(case)
    case.updated_at = now()
    session.add(case)
    audit(session, actor, action, subject_id=case.id, **details)
    session.flush()
    return CaseView.of(case)


def _status_of(case: Case) -> CaseStatus:
    if case.open_referral:
        return CaseStatus.AWAITING_REVIEW
    if case.expert_wants_photo:
        return CaseStatus.NEEDS_RETAKE
    verdict = case.verdict
    if verdict and verdict.assessment_id == case.latest.id:
        return CaseStatus.REVIEWED
    # A later, milder assessment does not clear what was called suspicious or an expert wanted seen.
    wanted_seen = verdict and verdict.decision in (Decision.BIOPSY, Decision.SEE_IN_PERSON)
    was_suspicious = any(assessment.outcome is Outcome.SUSPICIOUS for assessment in case.assessments)
    if case.outcome is Outcome.LIKELY_BENIGN and (wanted_seen or was_suspicious):
        return CaseStatus.NEEDS_PLAN
    return _STATUS_WITHOUT_VERDICT[case.outcome]
