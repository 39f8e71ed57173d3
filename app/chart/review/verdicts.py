"""An expert's answer to a referral."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.changes import changing, refuse_if_withdrawn
from app.chart.models import Referral, Verdict
from app.chart.review.blind import has_seen_only_blind
from app.chart.review.claims import referral_free_for
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.schemas.review import NewVerdict
from app.platform.clinic import Clinic
from app.platform.errors import Conflict


def give_verdict(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewVerdict) -> CaseView:
    """Needs no claim, but respects another's. An amendment must name the verdict that it corrects."""
    with changing(clinic, actor, case_id, assessment_id=new.assessment_id) as (change, state):
        case = refuse_if_withdrawn(state).case
        referral = _amended_referral(state, new.amends) if new.amends else referral_free_for(case, actor)
        if new.question_length is not None and len(referral.question) > new.question_length:
            raise Conflict("The referrer has added to the question. Read it first.", code="case_changed")
        verdict = Verdict(
            number=len(referral.verdicts) + 1,
            assessment_id=state.facts.assessment.id,
            reviewer_id=actor.id,
            blind=has_seen_only_blind(change.session, actor, case_id),
            outside_evidence="outside_evidence" in state.evidence.reason_codes,
            **new.model_dump(include={"decision", "diagnosis", "note"}),
        )
        change.add(referral.verdicts, verdict)
        referral.answered_at = referral.answered_at or change.now
        referral.claimant = referral.claim_expires_at = None
        return change.record(case, "case.verdict_amended" if new.amends else "case.reviewed")


def _amended_referral(state: CaseState, verdict_id: UUID) -> Referral:
    """An older verdict, once amended, would pass for the last word and hide the one given after it."""
    referral = next((each for each in reversed(state.case.referrals) if each.verdict), None)
    if not (referral and referral.verdict and referral.verdict.id == verdict_id):
        raise Conflict("Only the case's newest verdict can be amended.", code="stale_verdict", field="amends")
    return referral
