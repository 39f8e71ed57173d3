"""What a clinician records about a case once it is assessed."""

from datetime import datetime
from uuid import UUID

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.access import lock_as_assessed, lock_case
from app.chart.care.models import Impression, Plan
from app.chart.care.recalls import meet_recalls
from app.chart.cases.models import Case
from app.chart.changes import record_change
from app.chart.review.referrals import open_referral
from app.chart.schemas.care import NewImpression, NewPlan, SeenAnswer
from app.chart.schemas.cases import CaseView
from app.platform.clinic import Clinic
from app.platform.errors import Conflict


def record_plan(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewPlan) -> CaseView:
    """It replaces the plan before and signs the assessment. A case in the queue stays there."""
    with clinic.db.write() as session:
        case = lock_case(session, actor, case_id)
        if new.as_of and _last_news(case) > new.as_of:
            raise _changed()
        case.plans.append(
            Plan(
                number=len(case.plans) + 1,
                assessment_id=case.latest.id,
                author=session.get_one(Account, actor.id),
                **new.model_dump(exclude={"as_of"}),
            )
        )
        case.recall_met_by_id = None
        meet_recalls(session, actor, case)
        return record_change(session, actor, case, "case.plan_recorded")


def record_impression(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewImpression) -> CaseView:
    """It can raise a concern that needs a plan, and never clears one."""
    with clinic.db.write() as session:
        case = lock_as_assessed(session, actor, case_id, new.assessment_id)
        case.impressions.append(
            Impression(
                assessment_id=case.latest.id,
                author=session.get_one(Account, actor.id),
                **new.model_dump(exclude={"assessment_id"}),
            )
        )
        if case.open_referral:
            open_referral(case, actor)  # it may now be more urgent
        return record_change(session, actor, case, "case.impression_recorded")


def mark_answer_seen(clinic: Clinic, actor: Actor, *, case_id: UUID, seen: SeenAnswer) -> CaseView:
    with clinic.db.write() as session:
        case = lock_case(session, actor, case_id)
        if case.newest_verdict is None or case.newest_verdict.id != seen.verdict_id:
            raise _changed()
        case.seen_verdict_id = seen.verdict_id
        return record_change(session, actor, case, "case.answer_seen", verdict_id=str(seen.verdict_id))


def _last_news(case: Case) -> datetime:
    news = (case.latest, case.newest_verdict, *case.plans, *case.impressions, *case.histology_results)
    return max(each.created_at for each in news if each)


def _changed() -> Conflict:
    return Conflict("This case has changed since you opened it. Read it again first.", code="case_changed")
