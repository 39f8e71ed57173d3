"""The conclusion goes to the best evidence: histology, then a signed plan or verdict, then the model."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from app.chart.models import CaseAssessment, Plan, Verdict
from app.chart.rules.evidence import Evidence, Hold
from app.chart.rules.facts import Specimen
from app.chart.rules.timeline import clears, fears_cancer
from app.chart.terms import Action, StandingCode
from ml.schemas.assessment import Outcome

_EVER = datetime.min.replace(tzinfo=UTC)


class Conclusion(NamedTuple):
    code: StandingCode
    rests_on: Specimen | Plan | Verdict | None  # None: the model's result, and any doubt of it


def conclude(case: Evidence, holds: Sequence[Hold]) -> Conclusion:
    timeline = case.timeline
    if timeline.cancer:
        return Conclusion(StandingCode.CANCER_ON_HISTOLOGY, timeline.specimen)
    looks_benign = case.outcome is Outcome.LIKELY_BENIGN
    specimen = timeline.diagnosed_since(case.position, _EVER) if looks_benign else case.diagnosed
    if specimen and not (timeline.fears or timeline.awaited):
        return Conclusion(StandingCode.BENIGN_ON_HISTOLOGY, specimen)
    if case.facts.withdrawn:
        return Conclusion(StandingCode.RETAKE, None)
    last_word = _last_word(case)
    return Conclusion(_code(case, holds, last_word), last_word)


def _last_word(case: Evidence) -> Plan | Verdict | None:
    """The latest decision, unless a graver result or a fear has come since."""
    verdict = case.facts.verdict
    if verdict and (case.waiting or (case.unplanned_fears and not fears_cancer(verdict))):
        verdict = None
    news = [case.assessed_at, *(fear.raised_at for fear in case.timeline.unplanned_fears)]
    news += [case.diagnosed.received_at] if case.diagnosed else []
    decisions: list[Plan | Verdict] = [each for each in (case.plan, verdict) if each]
    current = (each for each in decisions if each.created_at >= max(news))
    return max(current, key=lambda each: each.created_at, default=None)


def _code(case: Evidence, holds: Sequence[Hold], last_word: Plan | Verdict | None) -> StandingCode:
    discharged = case.plan is not None and case.plan.action is Action.DISCHARGE
    looks_benign = case.outcome is Outcome.LIKELY_BENIGN
    if case.unplanned_fears or (case.fears and not discharged):
        by_model = any(isinstance(fear.source, CaseAssessment) for fear in case.fears)
        by_people = not looks_benign and any(fear.suspects_cancer for fear in case.fears)
        return StandingCode.SUSPICIOUS if by_model or by_people else StandingCode.NOT_CLEARED
    if case.waiting and case.outcome is Outcome.UNCERTAIN:
        return StandingCode.UNCERTAIN
    if case.photo_wanted:
        return StandingCode.RETAKE
    # A later case's plan was not made on this photo, so it cannot clear it.
    judged = last_word is not None and last_word in (case.facts.plan, case.facts.verdict)
    if (looks_benign or judged) and not holds and not _has_dissent(case):
        return StandingCode.LIKELY_BENIGN
    if case.outcome is Outcome.RETAKE and not (last_word or case.diagnosed):
        return StandingCode.RETAKE
    return StandingCode.NOT_CLEARED


def _has_dissent(case: Evidence) -> bool:
    timeline, verdict = case.timeline, case.facts.verdict
    return bool(
        case.waiting
        or case.recall_on
        or (case.plan and case.plan.action is not Action.DISCHARGE)
        or (verdict and not clears(verdict))
        or any(
            fear.position >= case.position
            and not timeline.cleared_by_expert_since(fear.position, fear.raised_at)
            for fear in timeline.fears
        )
    )
