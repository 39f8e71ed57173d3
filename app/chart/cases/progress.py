"""Where a case has got to, and what it still asks of its clinician."""

from collections.abc import Iterator
from datetime import datetime

from app.chart.care.models import Action, Need, Plan
from app.chart.cases.models import Case, CaseStatus, Signoff
from app.chart.histology.models import Pathology
from app.chart.review.models import Decision, Verdict
from app.chart.review.urgency import Urgency, urgency_of
from ml.schemas.assessment import Outcome
from ml.vocabulary import CANCERS

_WANTS_IT_SEEN = (Decision.BIOPSY, Decision.SEE_IN_PERSON)


def status_of(case: Case) -> CaseStatus:
    if case.open_referral:
        return CaseStatus.AWAITING_REVIEW
    if _cancer_without_plan(case):
        return CaseStatus.NEEDS_PLAN
    verdict = case.verdict
    unplanned = [raised for raised in concerns(case) if not case.planned_since(raised)]
    if verdict and not case.planned_since(verdict.created_at):
        if case.expert_wants_photo:
            return CaseStatus.NEEDS_RETAKE
        if verdict.assessment_id == case.latest.id and all(at <= verdict.created_at for at in unplanned):
            return CaseStatus.REVIEWED
    if case.outcome is Outcome.RETAKE and not case.planned_since(case.latest.created_at):
        return CaseStatus.NEEDS_RETAKE
    if unplanned:
        return CaseStatus.NEEDS_PLAN
    if case.plan:
        return CaseStatus.PLANNED
    return CaseStatus.ASSESSED if case.outcome is Outcome.LIKELY_BENIGN else CaseStatus.NEEDS_PLAN


def need_of(case: Case) -> Need | None:
    """Unlike the status, this goes on while the case waits for an expert."""
    if _cancer_without_plan(case):
        return Need.CANCER_PLAN
    if _answer_waits(case):
        return Need.ANSWER
    if case.status is CaseStatus.NEEDS_PLAN or not all(map(case.planned_since, concerns(case))):
        return Need.PLAN
    return Need.RETAKE if case.status is CaseStatus.NEEDS_RETAKE else None


def signoff_of(case: Case) -> Signoff:
    """A plan signs the assessment it was made on, and so does any verdict but a call for a new photo."""
    verdicts = [verdict for referral in case.referrals for verdict in referral.verdicts]
    signatures: list[Plan | Verdict] = [*case.plans]
    signatures += [verdict for verdict in verdicts if verdict.decision is not Decision.NEW_PHOTO]
    standing = [each for each in signatures if each is case.plan or each is case.verdict]
    photo_awaited = case.expert_wants_photo and case.status is CaseStatus.NEEDS_RETAKE
    if photo_awaited or all(each.assessment_id != case.latest.id for each in standing):
        return Signoff.PRELIMINARY
    histology_since = any(result.created_at > signatures[0].created_at for result in case.histology_results)
    return Signoff.AMENDED if len(signatures) > 1 or histology_since else Signoff.FINAL


def concerns(case: Case) -> Iterator[datetime]:
    """When cancer was feared. Only a later plan settles each: a milder result or second opinion does not."""
    if case.follows_concern:
        yield case.created_at
    yield from (verdict.created_at for verdict in case.standing_verdicts if fears_cancer(verdict))
    yield from (each.created_at for each in case.assessments if each.outcome is Outcome.SUSPICIOUS)
    cleared = {each.id for each in case.assessments if each.outcome is Outcome.LIKELY_BENIGN}
    for impression in case.impressions:
        if impression.diagnosis in CANCERS or (impression.disagrees and impression.assessment_id in cleared):
            yield impression.created_at


def fears_cancer(verdict: Verdict) -> bool:
    return verdict.decision in _WANTS_IT_SEEN or verdict.diagnosis in CANCERS


def is_unsettled(case: Case) -> bool:
    """Cancer is feared or being looked for, so a milder photo of the same lesion must not reassure."""
    verdict, feared = case.newest_verdict, list(concerns(case))
    watched = case.recall_on or (case.plan and case.plan.action is Action.REFER_ONWARD)
    return bool(
        (case.open_referral and not case.open_referral.second_read)
        or (
            verdict
            and verdict.decision is not Decision.DISCHARGE
            and not case.planned_since(verdict.created_at)
        )
        or case.biopsy_planned_at
        or not all(map(case.planned_since, feared))
        or (watched and (feared or any(each.result.refer_to_expert for each in case.assessments)))
    )


def urgency_now(case: Case) -> Urgency:
    """A cancer named by a clinician, an expert or the laboratory counts as suspecting malignancy."""
    named = {each.diagnosis for each in case.impressions}
    named |= {each.diagnosis for each in case.standing_verdicts}
    concern = case.latest.presentation.concern
    if case.lesion.cancer or not named.isdisjoint(CANCERS):
        concern = concern.model_copy(update={"suspects_malignancy": True})
    return urgency_of(case.latest.result, concern)


def objection_to_result(case: Case, diagnosis: Pathology | None) -> str | None:
    """A clear re-excision is a second specimen. As an amendment it would take the cancer off the record."""
    found = case.histology
    if not (found and found.is_cancer and diagnosis and not diagnosis.is_cancer):
        return None
    if not any(plan.action.takes_specimen and plan.created_at > found.created_at for plan in case.plans):
        return None
    return (
        "A later specimen does not undo the cancer found earlier. Keep that diagnosis, and put this "
        "result in the note. If the earlier result was wrong, withdraw it first."
    )


def biopsy_planned_at(case: Case) -> datetime | None:
    """While its result is outstanding. A later plan does not end the wait unless it says so."""
    for plan in reversed(case.plans):
        if plan.action.takes_specimen:
            answered = case.histology and case.histology.created_at > plan.created_at
            return None if answered else plan.created_at
        if plan.cancels_biopsy:
            break
    return None


def _cancer_without_plan(case: Case) -> bool:
    histology = case.histology
    return histology is not None and histology.is_cancer and not case.planned_since(histology.created_at)


def _answer_waits(case: Case) -> bool:
    """Reading a discharge is enough. Any other answer waits for a plan, or for the photo it asks for."""
    verdict = case.newest_verdict
    if verdict is None or verdict.decision is Decision.NEW_PHOTO or case.planned_since(verdict.created_at):
        return False
    return verdict.decision is not Decision.DISCHARGE or case.seen_verdict_id != verdict.id
