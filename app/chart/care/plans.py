"""What a clinician records about a case once it is assessed."""

from datetime import datetime
from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.changes import Change, changing, refuse_if_withdrawn
from app.chart.models import Acknowledgement, Impression, Plan
from app.chart.rules.referrers import actions_for_referrer
from app.chart.rules.state import CaseState
from app.chart.schemas.care import NewImpression, NewPlan, Seen
from app.chart.schemas.cases import CaseView
from app.chart.terms import Action, Decision
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Forbidden, Invalid
from app.platform.storage.tables import now


def record_plan(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewPlan) -> CaseView:
    """It replaces the plan before and signs the assessment. A case in the queue stays there."""
    with changing(clinic, actor, case_id) as (change, state):
        add_plan(change, state, new)
        return change.record(state.case, "case.plan_recorded")


def add_plan(change: Change, state: CaseState, new: NewPlan) -> None:
    case, evidence = state.case, state.evidence
    if new.as_of and _last_news(state) > new.as_of:
        raise _changed()
    if change.actor.practice_id:
        _check_follows_expert(state, new)
    if new.action is Action.DISCHARGE and not new.note and evidence.timeline.is_feared_at(evidence.position):
        message = "Cancer has been feared or found in this lesion. Give your reason for discharging it."
        raise Invalid(message, code="reason_required", field="note")
    plan = Plan(
        number=len(case.plans) + 1,
        assessment_id=state.facts.assessment.id,
        author_id=change.actor.id,
        **new.model_dump(exclude={"as_of"}),
    )
    change.add(case.plans, plan)


def record_impression(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewImpression) -> CaseView:
    """It can raise a fear that needs a plan, and never settles one."""
    with changing(clinic, actor, case_id, assessment_id=new.assessment_id) as (change, state):
        impression = Impression(
            assessment_id=refuse_if_withdrawn(state).facts.assessment.id,
            author_id=actor.id,
            **new.model_dump(exclude={"assessment_id"}),
        )
        change.add(state.case.impressions, impression)
        return change.record(state.case, "case.impression_recorded")


def mark_seen(clinic: Clinic, actor: Actor, *, case_id: UUID, seen: Seen) -> CaseView:
    """Only what stands can be marked, so that reading a verdict or result never hides its amendment."""
    with changing(clinic, actor, case_id) as (change, state):
        facts = state.facts
        standing = {facts.verdict and facts.verdict.id, *(specimen.result.id for specimen in facts.specimens)}
        read = set(filter(None, (seen.verdict_id, *seen.histology_ids)))
        if not read <= standing:
            raise _changed()
        for subject_id in read - facts.acknowledged:
            change.add(
                state.case.acknowledgements, Acknowledgement(author_id=actor.id, subject_id=subject_id)
            )
        return change.record(state.case, "case.answer_seen" if seen.verdict_id else "case.histology_seen")


def _check_follows_expert(state: CaseState, new: NewPlan) -> None:
    allowed, verdict = actions_for_referrer(state), state.facts.verdict
    if new.action not in allowed:
        choices = " or ".join(action.label.lower() for action in allowed)
        message = f"A referrer follows the expert's answer. You can ask an expert, or plan to {choices}."
        raise Forbidden(message, code="expert_decides")
    if new.cancels_biopsy:
        raise Forbidden("Only the clinic can stop waiting for histology.", code="expert_decides")
    latest = verdict.due_on if verdict and verdict.decision is Decision.MONITOR else None
    if latest and new.recall_on and new.recall_on > latest >= now().date():
        message = f"The expert asked to see it again by {latest.day} {latest:%B %Y}."
        raise Forbidden(message, code="expert_decides", field="recall_on")


def _last_news(state: CaseState) -> datetime:
    """In any case of the lesion, as far as it has changed this one."""
    news = (
        fact.created_at
        for facts in state.evidence.timeline.cases
        for case in (facts.case,)
        for fact in (facts.assessment, facts.verdict, *case.plans, *case.impressions, *case.histology_results)
        if fact
    )
    withdrawals = filter(None, (image.withdrawn_at for image in state.case.images))
    return min(max([*news, *withdrawals]), state.case.updated_at)


def _changed() -> Conflict:
    return Conflict("This case has changed since you opened it. Read it again first.", code="case_changed")
