"""An expert's answer: the only way out of the queue."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.access import lock_as_assessed
from app.chart.cases.models import Case
from app.chart.changes import record_change
from app.chart.review.blind import has_seen_only_blind
from app.chart.review.claims import referral_free_for
from app.chart.review.models import Referral, Verdict
from app.chart.schemas.cases import CaseView
from app.chart.schemas.review import NewVerdict
from app.platform.clinic import Clinic
from app.platform.errors import Conflict
from app.platform.storage.tables import now


def give_verdict(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewVerdict) -> CaseView:
    """Needs no claim, but respects another's. An amendment must name the verdict that it corrects."""
    with clinic.db.write() as session:
        case = lock_as_assessed(session, actor, case_id, new.assessment_id)
        referral = _amended_referral(case, new.amends) if new.amends else referral_free_for(case, actor)
        if new.question_length is not None and len(referral.question) > new.question_length:
            raise Conflict("The referrer has added to the question. Read it first.", code="case_changed")
        blind = has_seen_only_blind(session, actor, case)
        referral.answered_at = referral.answered_at or now()
        referral.claimant = referral.claim_expires_at = None
        referral.verdicts.append(
            Verdict(
                number=len(referral.verdicts) + 1,
                assessment_id=case.latest.id,
                reviewer_id=actor.id,
                decision=new.decision,
                diagnosis=new.diagnosis,
                note=new.note,
                blind=blind,
            )
        )
        return record_change(session, actor, case, "case.verdict_amended" if new.amends else "case.reviewed")


def _amended_referral(case: Case, verdict_id: UUID) -> Referral:
    """An older verdict, once amended, would pass for the last word and hide the one given after it."""
    newest = case.newest_verdict
    if newest is None or newest.id != verdict_id:
        raise Conflict("Only the case's newest verdict can be amended.", code="stale_verdict", field="amends")
    return next(referral for referral in case.referrals if referral.verdict is newest)
