"""A case's state in words. Pages, the chart note, the PDF and the APIs all take theirs from here."""

from collections.abc import Iterator

from app.chart.models import CaseAssessment, Plan, Verdict
from app.chart.rules.evidence import Doubt
from app.chart.rules.facts import Specimen
from app.chart.rules.state import CaseState
from app.chart.rules.timeline import clears, fears_cancer
from app.chart.schemas.cases import Standing, Tone
from app.chart.schemas.results import ReasonView
from app.chart.terms import Action, Need, StandingCode
from ml.schemas.assessment import Outcome
from ml.serving.advice import ADVICE, advice_if_suspicious
from ml.serving.decision import SUMMARIES
from ml.vocabulary import CANCERS, Pathology

_TONES: dict[StandingCode, Tone] = {
    StandingCode.CANCER_ON_HISTOLOGY: "danger",
    StandingCode.SUSPICIOUS: "danger",
    StandingCode.UNCERTAIN: "warning",
    StandingCode.RETAKE: "info",
    StandingCode.LIKELY_BENIGN: "good",
    StandingCode.BENIGN_ON_HISTOLOGY: "good",
}
_IF_CONFIRMED = {
    Pathology.MEL: "Melanoma usually needs a wider excision, by its depth, and a specialist team's review.",
    Pathology.SCC: "Check the margins, depth and differentiation, and examine the regional lymph nodes.",
    Pathology.BCC: "Check the subtype and the margins before you decide on further treatment.",
    Pathology.AKIEC: "If any is left, topical treatment, cryotherapy or curettage usually suffices.",
    Pathology.OTHER_MALIGNANT: "Ask a specialist team for advice.",
}
_WITH_AN_EXPERT = "The case is with an expert. Do not discharge it; refer onward now if you are worried."
_TO_A_REFERRER = {
    StandingCode.SUSPICIOUS: _WITH_AN_EXPERT,
    StandingCode.NOT_CLEARED: _WITH_AN_EXPERT,
    StandingCode.RETAKE: "Take another photo. Until there is a usable one, the case is with an expert.",
}
_DOUBTS = {
    Doubt.FEAR: "Another case of this lesion has raised a fear of cancer that has no plan yet.",
    Doubt.BIOPSY: "Histology is outstanding in another case of this lesion.",
    Doubt.REFERRAL: "Another case of this lesion is waiting for an expert.",
    Doubt.VERDICT: "An expert has not cleared another case of this lesion.",
    Doubt.WATCH: "This lesion is being watched after a concern in another case.",
}


def standing_of(state: CaseState) -> Standing:
    code, rests_on = state.conclusion
    withdrawn = state.facts.withdrawn and rests_on is None
    unsettled = state.need or state.evidence.timeline.unplanned_fears or state.feared_discharge
    return Standing(
        code=code,
        title="Withdrawn" if withdrawn else _title(state),
        summary="Its photo was withdrawn, so it has no result." if withdrawn else " ".join(_summary(state)),
        advice=" ".join(_after_withdrawal(state) if withdrawn else _advice(state)),
        reasons=[] if state.facts.withdrawn else list(map(ReasonView.model_validate, state.evidence.reasons)),
        tone="neutral" if withdrawn else _TONES.get(code, "warning" if unsettled else "neutral"),
        reassuring=code.reassures,
        sets_model_aside=withdrawn or code.value != state.facts.assessment.outcome.value,
        cancer=code is StandingCode.CANCER_ON_HISTOLOGY,
        diagnosis=rests_on.diagnosis if isinstance(rests_on, Specimen) else None,
    )


def _title(state: CaseState) -> str:
    code, waiting = state.conclusion.code, state.evidence.waiting
    match state.conclusion.rests_on:
        case Specimen(diagnosis=diagnosis):
            return f"Histology: {_within_sentence(diagnosis.label)}"
        case Plan(action=action) if not _model_stands(state):
            return f"Plan: {action.label.lower()}"
        case Verdict(decision=decision) if not _model_stands(state):
            return f"Expert: {decision.label.lower()}"
    return (
        "Second read pending"
        if waiting and waiting.second_read and code is StandingCode.NOT_CLEARED
        else code.label
    )


def _model_stands(state: CaseState) -> bool:
    """The model found it likely benign, and whoever has spoken since agrees."""
    return (
        state.conclusion.code is StandingCode.LIKELY_BENIGN
        and state.evidence.outcome is Outcome.LIKELY_BENIGN
    )


def _summary(state: CaseState) -> Iterator[str]:
    """What people concluded comes first, and the model's result after it."""
    case, rests_on = state.evidence, state.conclusion.rests_on
    if isinstance(rests_on, Specimen):
        yield from _on_histology(state, rests_on)
        return
    if not _model_stands(state):
        yield from _opinions(state)
    current = state.facts.assessment
    feared = [fear.source for fear in case.fears if isinstance(fear.source, CaseAssessment)]
    if feared and feared[-1] is not current:
        yield f"An earlier assessment was {_within_sentence(feared[-1].result.summary)}"
    if _model_stands(state):
        yield _model_summary(state)
    elif case.outcome is Outcome.LIKELY_BENIGN:
        yield "The model found little risk in this image, but that does not clear the lesion."
    elif rests_on or state.conclusion.code.value != case.outcome.value:
        yield _model_result(current)
    else:
        yield _model_summary(state)
    if doubts := [hold.doubt for hold in state.holds if hold.position != case.position]:
        yield _DOUBTS[min(doubts, key=lambda doubt: doubt.value)]


def _model_summary(state: CaseState) -> str:
    assessment, outcome = state.facts.assessment, state.evidence.outcome
    return assessment.result.summary if outcome is assessment.outcome else SUMMARIES[outcome]


def _model_result(assessment: CaseAssessment) -> str:
    if assessment.outcome is Outcome.RETAKE:
        return "The latest photo could not be assessed."
    if assessment.outcome is Outcome.SUSPICIOUS:
        return f"The model's result was: {_within_sentence(assessment.result.summary)}"
    return f"The model's result was: {assessment.outcome.label.lower()}."


def _opinions(state: CaseState) -> Iterator[str]:
    facts, rests_on = state.facts, state.conclusion.rests_on
    signer_id = rests_on.author_id if isinstance(rests_on, Plan) else None
    named = [each for each in facts.impressions if each.diagnosis]
    impressions = [each for each in named if each.author_id == signer_id] or named
    own = impressions[-1].diagnosis if impressions else None
    opinions = [
        ("The clinician's", own.label if own else None),
        ("The expert's", facts.verdict.impression if facts.verdict else None),
    ]
    for whose, diagnosis in reversed(opinions) if isinstance(rests_on, Verdict) else opinions:
        if diagnosis:
            yield f"{whose} impression is {_within_sentence(diagnosis)}."
    if state.feared_discharge:
        yield "It was discharged although cancer had been feared, and no expert or histology has agreed."


def _on_histology(state: CaseState, specimen: Specimen) -> Iterator[str]:
    facts = state.facts
    if specimen not in facts.specimens:
        yield "Found in another case of this lesion."
    if not specimen.diagnosis.is_cancer:
        yield "The laboratory found no cancer."
    if state.evidence.timeline.received[-1].specimen.diagnosis is Pathology.NO_RESIDUAL:
        yield "The latest specimen held no residual tumour."
    if specimen.diagnosis.is_cancer and any(each.cleared_at for each in facts.assessed):
        yield "This lesion was shown as likely benign. That result was wrong: do not rely on it."
    elif not facts.withdrawn:
        yield "Histology replaces the model's result."
    else:
        yield "This case's photo was withdrawn, and the histology stands."


def _advice(state: CaseState) -> Iterator[str]:
    case, (code, rests_on) = state.evidence, state.conclusion
    if state.case.practice_id and case.waiting and rests_on is None and code in _TO_A_REFERRER:
        yield _TO_A_REFERRER[code]
        return
    if isinstance(rests_on, Specimen):
        yield from _after_histology(state, rests_on)
    else:
        yield from (sentences := list(_decisions(state)))
        if code is StandingCode.LIKELY_BENIGN:
            yield ADVICE[Outcome.LIKELY_BENIGN]
        elif case.unplanned_fears and code is StandingCode.SUSPICIOUS and rests_on is None:
            yield _advice_on_fears(state)
        elif code.value == case.outcome.value and not sentences:
            yield ADVICE[case.outcome]
            return
        elif state.need is Need.PLAN:
            yield "Examine the lesion and record a plan."
        elif not (sentences or case.waiting):
            yield "Go by the lesion's other cases, on its timeline."
    if case.timeline.awaited:
        yield "Histology is outstanding."
    if case.waiting:
        decided = rests_on or code is StandingCode.SUSPICIOUS
        yield (
            "An expert's answer is still to come."
            if decided
            else "Wait for the expert's answer before discharging."
        )


def _after_withdrawal(state: CaseState) -> Iterator[str]:
    yield "Add the right photo with a retake, if there is one."
    if state.evidence.biopsy:
        yield "Histology is outstanding."
    if state.evidence.recall_on:
        yield "The recall still stands."


def _advice_on_fears(state: CaseState) -> str:
    """A cancer that a person has named counts as fully as the model's likeliest."""
    risks = dict.fromkeys(CANCERS, 0.0)
    for source in (fear.source for fear in state.evidence.unplanned_fears):
        for cancer in CANCERS:
            risk = (
                source.result.cancer_risks[cancer]
                if isinstance(source, CaseAssessment)
                else source.diagnosis == cancer
            )
            risks[cancer] = max(risks[cancer], risk)
    return advice_if_suspicious(risks) if any(risks.values()) else ADVICE[Outcome.SUSPICIOUS]


def _decisions(state: CaseState) -> Iterator[str]:
    """What the expert and the clinician have decided. A discharge counts only while it is the last word."""
    case, last_word = state.evidence, state.conclusion.rests_on
    plan, verdict = case.plan, None if case.waiting else case.open_verdict
    if plan and plan.action is Action.DISCHARGE and plan is not last_word:
        plan = None
    if verdict and (verdict is last_word or case.unplanned_fears or not clears(verdict)):
        outweighed = case.unplanned_fears and not fears_cancer(verdict)
        lead = "The expert's verdict is" if plan or outweighed else "Follow the expert's verdict"
        yield f"{lead}: {verdict.advice.lower()}."
        if plan:
            yield f"Weigh it against the earlier plan: {plan.action.label.lower()}."
        if not fears_cancer(verdict) and any(isinstance(fear.source, Verdict) for fear in case.fears):
            yield "An earlier verdict feared cancer: weigh both in your plan."
    elif plan and not case.unplanned_fears:
        yield f"Follow the plan: {plan.action.label.lower()}."
        if plan.action is Action.DISCHARGE and (advised := state.facts.verdict) and not clears(advised):
            yield f"The expert advised otherwise: {advised.advice.lower()}."


def _after_histology(state: CaseState, specimen: Specimen) -> Iterator[str]:
    timeline = state.evidence.timeline
    plan, last = timeline.plan, timeline.received[-1].specimen
    if timeline.unplanned_specimens or state.need is Need.PLAN:
        yield "Record a plan that takes account of the histology."
        if advice := _IF_CONFIRMED.get(specimen.diagnosis):
            yield advice
    elif plan and plan.created_at > last.received_at:
        yield f"Follow the plan: {plan.action.label.lower()}."
    elif specimen.diagnosis.is_cancer:
        yield "Tell the patient the latest result, and arrange their follow-up."
    else:
        yield "Tell the patient the result, and to return if the lesion comes back or changes."


def _within_sentence(text: str) -> str:
    return text[0].lower() + text[1:]
