"""What to say of a case. Pages, the chart note, the PDF and the API all take their words from here."""

from typing import Literal

from pydantic import Field

from app.chart.care.models import Action, Need
from app.chart.cases.models import Case, CaseStatus
from app.chart.cases.progress import concerns, fears_cancer
from app.chart.review.models import Decision
from app.platform.schemas import View
from ml.schemas.assessment import Outcome

Tone = Literal["danger", "warning", "info", "good", "neutral"]
_TONES: dict[Outcome, Tone] = {
    Outcome.SUSPICIOUS: "danger",
    Outcome.UNCERTAIN: "warning",
    Outcome.RETAKE: "info",
}
_NOT_CLEARED = "Not cleared"


class Standing(View):
    """The model's result, as overruled by histology, an expert or a clinician."""

    title: str
    summary: str
    advice: str = Field(description="What to do next.")
    tone: Tone = Field(description="How to draw it. Only a reassuring result is `good`.")
    reassuring: bool = Field(description="The result is likely benign, and nothing on record says otherwise.")
    sets_model_aside: bool = Field(
        description="The title is not the model's: do not quote its risk beside it."
    )
    cancer: bool = Field(description="Histology has found cancer or precancer in this lesion.")


def standing_of(case: Case) -> Standing:
    result = case.latest.result
    benign = result.outcome is Outcome.LIKELY_BENIGN
    title, summary = result.outcome.label, result.summary
    ruling = _ruling(case)
    reassuring = benign and not _doubted(case)
    tone = "good" if reassuring else _TONES.get(result.outcome, "warning" if case.need else "neutral")
    if cancer := case.lesion.cancer:
        title, summary = f"Histology: {cancer.label[0].lower()}{cancer.label[1:]}", _against_histology(case)
        tone = "danger"
    elif benign and not reassuring:
        title, summary = (
            ruling[0] if ruling else _NOT_CLEARED,
            "The model found little risk in this image, but that does not clear the lesion.",
        )
    advice = [ruling[1]] if ruling else []
    if reassuring or not ruling:
        advice.append(result.advice)
    return Standing(
        title=title,
        summary=summary,
        advice=" ".join(advice),
        tone=tone,
        reassuring=reassuring,
        sets_model_aside=title != result.outcome.label,
        cancer=bool(cancer),
    )


def _doubted(case: Case) -> bool:
    verdict, plan = case.newest_verdict, case.plan
    return bool(
        case.lesion.cancer
        or case.open_referral
        or case.biopsy_planned_at
        or any(concerns(case))
        or (verdict and verdict.decision is not Decision.DISCHARGE)
        or (plan and plan.action is not Action.DISCHARGE)
    )


def _holds_cancer(case: Case) -> bool:
    return case.histology is not None and case.histology.is_cancer


def _against_histology(case: Case) -> str:
    if not _holds_cancer(case):
        return "Found in another case of this lesion. The model's reading of this image does not change that."
    if any(assessment.outcome is Outcome.LIKELY_BENIGN for assessment in case.assessments):
        return "This lesion was shown as likely benign. That result was wrong: do not rely on it."
    return f"The model's result was: {case.outcome.label.lower()}."


def _ruling(case: Case) -> tuple[str, str] | None:
    """A title and advice from whoever had the last word, unless that is the model."""
    verdict, plan = case.newest_verdict, case.plan
    if case.lesion.cancer and case.need in (Need.CANCER_PLAN, Need.PLAN):
        return _NOT_CLEARED, "Record a plan that takes account of the histology."
    if case.lesion.cancer and not _holds_cancer(case):
        return _NOT_CLEARED, "Go by the case that holds the histology, on this lesion's timeline."
    if case.open_referral:
        advice = "Wait for the expert's answer before discharging."
        if plan and plan.action is not Action.DISCHARGE:
            return _NOT_CLEARED, f"Follow the plan: {plan.action.label.lower()}. {advice}"
        if case.outcome is not Outcome.LIKELY_BENIGN and not case.lesion.cancer:
            return None
        return "Second read pending" if case.open_referral.second_read else _NOT_CLEARED, advice
    if plan and case.status is CaseStatus.PLANNED:
        action = plan.action.label.lower()
        advice = f"Follow the plan: {action}."
        if plan.action is Action.DISCHARGE and verdict and verdict.decision is not Decision.DISCHARGE:
            advice += f" The expert advised otherwise: {verdict.decision.label.lower()}."
        if case.biopsy_planned_at:
            advice += " Histology is outstanding."
        return f"Plan: {action}", advice
    if verdict and (case.status is CaseStatus.REVIEWED or case.expert_wants_photo):
        decision = verdict.decision.label.lower()
        advice = f"Follow the expert's verdict: {decision}."
        if plan and plan.action is not Action.DISCHARGE:
            planned = plan.action.label.lower()
            advice = f"The expert's verdict is: {decision}. Weigh it against the earlier plan: {planned}."
        if not fears_cancer(verdict) and any(map(fears_cancer, case.standing_verdicts)):
            advice += " An earlier verdict feared cancer: weigh both in your plan."
        return f"Expert: {decision}", advice
    if case.outcome is Outcome.LIKELY_BENIGN and _doubted(case):
        return (
            _NOT_CLEARED,
            "An earlier case or assessment, a clinician or an expert raised a concern that this result "
            "does not clear. The case still needs a plan.",
        )
    return (_NOT_CLEARED, "Follow the plan made for the histology.") if case.lesion.cancer else None
