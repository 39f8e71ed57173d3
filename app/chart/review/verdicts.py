"""An expert's answer to a referral."""

from datetime import timedelta
from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.changes import changing, refuse_if_withdrawn
from app.chart.models import Referral, Verdict
from app.chart.review.blind import ReviewedCase, has_seen_only_blind
from app.chart.review.claims import record_for_reviewer, referral_free_for, take_claim
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.schemas.review import NewVerdict
from app.platform.clinic import Clinic
from app.platform.errors import Conflict

UNDO_MINUTES = 15
_CONTENT = {"decision", "within_days", "diagnosis", "diagnosis_name", "note"}


def give_verdict(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewVerdict) -> CaseView:
    """Needs no claim, but respects another's. An amendment must name the verdict that it corrects."""
    with changing(clinic, actor.unblinded(), case_id, assessment_id=new.assessment_id) as (change, state):
        case = refuse_if_withdrawn(state).case
        referral = _amended_referral(state, new.amends) if new.amends else referral_free_for(case, actor)
        if new.question_length is not None and len(referral.question) > new.question_length:
            raise Conflict("The referrer has added to the question. Read it first.", code="case_changed")
        content = new.model_dump(include=_CONTENT) | {
            "assessment_id": state.facts.assessment.id,
            "reviewer_id": actor.id,
        }
        if referral.verdict and all(getattr(referral.verdict, name) == content[name] for name in content):
            return change.record(case, "case.verdict_confirmed")
        verdict = Verdict(
            number=len(referral.verdicts) + 1,
            blind=has_seen_only_blind(change.session, actor, case_id),
            outside_evidence="outside_evidence" in state.evidence.reason_codes,
            **content,
        )
        change.add(referral.verdicts, verdict)
        referral.answered_at = referral.answered_at or change.now
        referral.claimant = referral.claim_expires_at = None
        return change.record(case, "case.verdict_amended" if new.amends else "case.reviewed")


def undo_verdict(clinic: Clinic, actor: Actor, *, case_id: UUID, verdict_id: UUID) -> ReviewedCase:
    """For a slip of the hand. The case stands as before, and keeps its place and due time in the queue."""
    with changing(clinic, actor.unblinded(), case_id) as (change, state):
        referral = state.case.referrals[-1] if state.case.referrals else None
        verdict = referral.verdict if referral else None
        if not (referral and verdict and (verdict.id, verdict.reviewer_id) == (verdict_id, actor.id)):
            message = "Only your own verdict can be undone, and only while nothing has followed it."
            raise Conflict(message, code="stale_verdict")
        if change.now - verdict.created_at > timedelta(minutes=UNDO_MINUTES):
            message = f"A verdict can be undone for {UNDO_MINUTES} minutes. Amend it instead."
            raise Conflict(message, code="too_late")
        if verdict.id in state.facts.acknowledged or state.evidence.open_verdict is not verdict:
            raise Conflict("This verdict has been acted on. Amend it instead.", code="too_late")
        verdict.undone_at = change.now
        referral.verdicts.remove(verdict)
        if not referral.verdicts:
            referral.answered_at = None
            take_claim(clinic, change, referral)
        return record_for_reviewer(change, actor, state.case, "case.verdict_undone")


def _amended_referral(state: CaseState, verdict_id: UUID) -> Referral:
    """An older verdict, once amended, would pass for the last word and hide the one given after it."""
    referral = next((each for each in reversed(state.case.referrals) if each.verdict), None)
    if not (referral and referral.verdict and referral.verdict.id == verdict_id):
        raise Conflict("Only the case's newest verdict can be amended.", code="stale_verdict", field="amends")
    return referral
