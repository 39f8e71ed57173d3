"""How far the work on a case has got, and what it still asks of its clinician."""

from collections.abc import Sequence

from app.chart.models import Histology, Plan, Verdict
from app.chart.rules.evidence import Evidence, Hold
from app.chart.rules.timeline import clears, fears_cancer
from app.chart.terms import Action, CaseStatus, Decision, Need, Signoff
from ml.schemas.assessment import Outcome


def needs_of(cases: Sequence[Evidence], holds: Sequence[Hold]) -> list[Need | None]:
    """One plan answers for the whole lesion, so only the gravest call for one is listed."""
    needs = [_need(case, holds) for case in cases]
    if Need.CANCER_PLAN in needs:
        return [need if need is Need.CANCER_PLAN else None for need in needs]
    answers = (case.open_verdict for case, need in zip(cases, needs, strict=True) if need is Need.ANSWER)
    if any(verdict and fears_cancer(verdict) for verdict in answers):
        return [None if need is Need.PLAN else need for need in needs]
    return needs


def _need(case: Evidence, holds: Sequence[Hold]) -> Need | None:
    if any(specimen.diagnosis.is_cancer for specimen in case.unplanned_specimens):
        return Need.CANCER_PLAN
    if case.photo_wanted:
        return Need.RETAKE
    if (verdict := case.open_verdict) and verdict.decision is not Decision.NEW_PHOTO:
        is_read = verdict.id in case.facts.acknowledged
        if not (is_read and verdict.decision is Decision.DISCHARGE):
            return Need.ANSWER
    if case.unplanned_fears or case.unplanned_specimens or _follows_a_doubt(case, holds):
        return Need.PLAN
    if _photo_is_missing(case):
        return Need.RETAKE
    return Need.RESULT if unread_results(case) else None


def unread_results(case: Evidence) -> list[Histology]:
    results = (specimen.result for specimen in case.facts.specimens)
    return [
        result
        for result in results
        if result.id not in case.facts.acknowledged and not case.timeline.planned_since(0, result.created_at)
    ]


def _follows_a_doubt(case: Evidence, holds: Sequence[Hold]) -> bool:
    """A follow-up of a doubted lesion needs a plan, however mild it looks."""
    timeline, created_at = case.timeline, case.facts.case.created_at
    with_expert = case.waiting and case.facts.case.practice_id
    if case.facts.withdrawn or case.diagnosed or with_expert or timeline.planned_since(0, created_at):
        return False
    return timeline.cancer is not None or any(hold.position < case.position for hold in holds)


def _photo_is_missing(case: Evidence) -> bool:
    verdict = case.facts.verdict
    return case.outcome is Outcome.RETAKE and not (
        case.facts.withdrawn
        or case.waiting
        or case.timeline.acted_on_since(case.position, case.assessed_at)
        or (verdict and verdict.created_at > case.assessed_at)
    )


def status_of(case: Evidence, need: Need | None) -> CaseStatus:
    timeline, verdict = case.timeline, case.open_verdict
    if case.waiting:
        return CaseStatus.AWAITING_REVIEW
    if timeline.unplanned_specimens:
        return CaseStatus.NEEDS_PLAN
    if case.facts.withdrawn:
        return CaseStatus.WITHDRAWN
    if case.photo_wanted or _photo_is_missing(case):
        return CaseStatus.NEEDS_RETAKE
    news = (case.assessed_at, *(fear.raised_at for fear in case.unplanned_fears))
    if verdict and verdict.created_at >= max(news):
        return CaseStatus.REVIEWED
    if need is Need.PLAN or timeline.unplanned_fears or (verdict and not clears(verdict)):
        return CaseStatus.NEEDS_PLAN
    planned = timeline.planned_since(0, case.facts.case.created_at)
    return CaseStatus.PLANNED if planned else CaseStatus.ASSESSED


def signatures_on(case: Evidence) -> list[Plan | Verdict]:
    """A plan signs the assessment it was made on, and so does any verdict but a call for a new photo."""
    facts = case.facts
    if facts.withdrawn or case.photo_wanted:
        return []
    answered = facts.verdict and facts.verdict.decision is not Decision.NEW_PHOTO and not case.waiting
    standing = (facts.verdict if answered else None, facts.plan)
    return [each for each in standing if each and facts.is_on_current(each)]


def signoff_of(case: Evidence) -> Signoff:
    facts = case.facts
    if facts.withdrawn and not facts.specimens:
        return Signoff.ENTERED_IN_ERROR
    if not signatures_on(case):
        return Signoff.PRELIMINARY
    verdicts = (verdict for answer in facts.answers for verdict in set(answer))
    signed = [each.created_at for each in verdicts if each.decision is not Decision.NEW_PHOTO]
    signed += [plan.created_at for plan in facts.plans]
    histology_since = any(each.created_at > min(signed) for each in facts.case.histology_results)
    return Signoff.AMENDED if len(signed) > 1 or histology_since else Signoff.FINAL


def feared_discharge(case: Evidence) -> Plan | None:
    """The plan that stands, if it discharges a feared lesion with no expert or histology to agree."""
    plan = case.facts.plan
    discharges = plan is not None and plan is case.plan and plan.action is Action.DISCHARGE
    return plan if plan and discharges and case.timeline.is_feared_at(case.position, plan) else None
