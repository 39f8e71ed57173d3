"""Whether a case needs an expert, and how soon."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from app.chart.details import History
from app.chart.models import CaseAssessment, Impression, ReviewRequest, Verdict
from app.chart.queue_rules import QueueRules
from app.chart.rules.facts import CaseFacts, model_outcome, model_reasons
from app.chart.rules.timeline import Timeline, fears_cancer
from app.chart.terms import MALIGNANT, Decision, Urgency
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import Concern
from ml.serving.decision import CLINICAL_REASONS
from ml.vocabulary import CANCERS, Diagnosis

_FAST_CANCERS = (Diagnosis.MEL, Diagnosis.SCC)
_POSSIBLE = 0.1
_ONE_STEP_UP = {Urgency.ROUTINE: Urgency.SOON, Urgency.SOON: Urgency.URGENT, Urgency.URGENT: Urgency.URGENT}
_URGENT_WITHIN_DAYS = 14

Signal = tuple[datetime, Urgency]  # something that makes a case this urgent, and when it became known


@dataclass(frozen=True)
class Waiting:
    """A case's claim to a place in the queue."""

    question: str
    second_read: bool
    signals: list[Signal]

    def due_at(self, queued_at: datetime, rules: QueueRules) -> datetime:
        return min(rules.due_at(max(at, queued_at), urgency) for at, urgency in self.signals)


def waiting_for_expert(
    timeline: Timeline, facts: CaseFacts, reason_codes: set[str], history: History, *, follows_a_doubt: bool
) -> Waiting | None:
    """`reason_codes` are the reasons that hold now. A case waits while any ground for it is unanswered."""
    last = facts.answers[-1] if facts.answers else None

    def is_new(assessment: CaseAssessment) -> bool:
        return last is None or timeline.known_since(facts, assessment) > last.first.created_at

    wants_photo = last is not None and last.verdict.decision is Decision.NEW_PHOTO
    scored = (each for each in facts.assessments if each.outcome is not Outcome.RETAKE)
    for_a_reason = (
        any(model_reasons(each) and is_new(each) for each in scored)
        or (not reason_codes.isdisjoint(CLINICAL_REASONS) and is_new(facts.assessment))
        or ("outside_evidence" in reason_codes and not (last and last.first.outside_evidence))
        or any(map(is_new, _results_for_an_expert(facts)))
        or (facts.case.practice_id is not None and _referrer_doubts(timeline, facts, follows_a_doubt))
    )
    unanswered = _requests_since(facts, last and last.first.created_at)
    photo_came = wants_photo and _has_new_photo(facts)
    if facts.withdrawn or not (for_a_reason or unanswered or photo_came):
        return None
    # Asking for another photo answers no question, so the question returns with the case.
    settled = [
        each.first.created_at for each in facts.answers if each.verdict.decision is not Decision.NEW_PHOTO
    ]
    requests = _requests_since(facts, max(settled, default=None))
    return Waiting(
        question="\n\n".join(dict.fromkeys(each.question for each in requests if each.question)),
        second_read=not (for_a_reason or photo_came) and all(each.second_read for each in unanswered),
        signals=list(urgency_signals(timeline, facts, reason_codes, history, waiting=True)),
    )


def _results_for_an_expert(facts: CaseFacts) -> Iterator[CaseAssessment]:
    """Those that a clinician of the clinic would otherwise deal with alone."""
    from_referrer = facts.case.practice_id is not None
    if from_referrer or facts.case.review_if_suspicious:
        yield from (each for each in facts.assessments if each.outcome is Outcome.SUSPICIOUS)
    if from_referrer and facts.assessment.outcome is Outcome.RETAKE:
        yield facts.assessment


def _referrer_doubts(timeline: Timeline, facts: CaseFacts, follows_a_doubt: bool) -> bool:
    """Whether an unanswered doubt, other than the model's, keeps the case from being cleared."""
    answered_at = facts.answers[-1].first.created_at if facts.answers else None
    position = timeline.cases.index(facts)
    fears = (
        each for each in timeline.fears if each.position == position and isinstance(each.source, Impression)
    )
    if any(answered_at is None or fear.raised_at > answered_at for fear in fears):
        return True
    recurs = timeline.cancer and timeline.specimen and timeline.specimen.received_at < facts.case.created_at
    return answered_at is None and bool(follows_a_doubt or recurs)


def _has_new_photo(facts: CaseFacts) -> bool:
    """Since the expert last answered."""
    viewed = {each.image_id for each in facts.views}
    return facts.verdict is not None and any(
        image.created_at > facts.verdict.created_at and image.id in viewed for image in facts.images
    )


def urgency_signals(
    timeline: Timeline, facts: CaseFacts, reason_codes: set[str], history: History, *, waiting: bool
) -> Iterator[Signal]:
    """An earlier melanoma or immunosuppression moves a referral up by one step."""
    for at, urgency in _own_signals(timeline, facts, reason_codes, waiting=waiting):
        yield at, _ONE_STEP_UP[urgency] if waiting and history.is_high_risk else urgency
    if facts.case.requested_urgency:
        yield facts.case.created_at, facts.case.requested_urgency


def _own_signals(
    timeline: Timeline, facts: CaseFacts, reason_codes: set[str], *, waiting: bool
) -> Iterator[Signal]:
    """Every photo that stands counts, so a milder or unusable one lowers nothing."""
    yield facts.case.created_at, Urgency.ROUTINE
    for assessment in facts.assessments:
        if waiting or assessment.result.image or assessment is facts.assessment:
            still_ticked = set(assessment.entered.concern) & set(facts.entered.concern)
            doubted = bool(reason_codes) or model_outcome(assessment) is not Outcome.LIKELY_BENIGN
            concern = Concern(**dict(still_ticked))
            yield timeline.known_since(facts, assessment), urgency_of(assessment, concern, doubted=doubted)
    opinions: list[Impression | Verdict] = [*facts.impressions, *(each.verdict for each in facts.answers)]
    for opinion in opinions:
        if opinion.diagnosis in MALIGNANT or (isinstance(opinion, Verdict) and _cannot_wait(opinion)):
            yield opinion.created_at, Urgency.URGENT
    if timeline.cancer and timeline.specimen:
        yield timeline.specimen.received_at, Urgency.URGENT


def _cannot_wait(verdict: Verdict) -> bool:
    return fears_cancer(verdict) and 0 < (verdict.within_days or 0) <= _URGENT_WITHIN_DAYS


def urgency_of(assessment: CaseAssessment, concern: Concern, *, doubted: bool) -> Urgency:
    """Urgent if melanoma or SCC is possible; soon if another cancer is, or the photo told nothing."""
    image = assessment.result.image

    def possible(diagnoses: tuple[Diagnosis, ...]) -> bool:
        if image is None or not doubted:
            return False
        probability = sum(image.probabilities[diagnosis] for diagnosis in diagnoses)
        return probability >= _POSSIBLE or not set(diagnoses).isdisjoint(image.cannot_rule_out)

    if possible(_FAST_CANCERS) or concern.melanoma_features or concern.suspects_malignancy:
        return Urgency.URGENT
    with_findings = doubted and (assessment.result.cancer_risk or 0) >= _POSSIBLE
    if possible(CANCERS) or with_findings or image is None or concern.changing or concern.bleeding:
        return Urgency.SOON
    return Urgency.ROUTINE


def _requests_since(facts: CaseFacts, moment: datetime | None) -> list[ReviewRequest]:
    return [each for each in facts.case.review_requests if moment is None or each.created_at > moment]
