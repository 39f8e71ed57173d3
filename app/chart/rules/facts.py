"""What stands in one case, once its corrections, amendments and withdrawals are applied."""

from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from app.chart.models import Case, CaseAssessment, CaseImage, Histology, Plan, Statement, Verdict
from app.platform.inference.known_facts import completed
from ml.schemas.assessment import Outcome, Reason
from ml.serving.decision import CLINICAL_REASONS
from ml.vocabulary import Pathology

_BY_WORRY = (Outcome.LIKELY_BENIGN, Outcome.RETAKE, Outcome.UNCERTAIN, Outcome.SUSPICIOUS)


class Answer(NamedTuple):
    """An expert's answer to one referral."""

    first: Verdict  # it answers what had been asked by then
    verdict: Verdict  # its last amendment


class Specimen(NamedTuple):
    results: list[Histology]  # the first, then its amendments
    diagnosis: Pathology

    @property
    def result(self) -> Histology:
        return self.results[-1]

    @property
    def received_at(self) -> datetime:
        return self.results[0].created_at


class CaseFacts:
    """A withdrawn photo takes with it its assessments, and the verdicts and plans made on them.

    Histology stays, since it is about the tissue and not the photo.
    """

    def __init__(self, case: Case) -> None:
        self.case = case
        self.images = [image for image in case.images if image.withdrawn_at is None]
        self._withdrawn_at = {image.id: image.withdrawn_at for image in case.images}
        self._by_id = {each.id: each for each in case.assessments}

        self.assessed = [each for each in case.assessments if self._withdrawn_at[each.image_id] is None]
        # New findings correct the photo's result before. Another model's reading is a second opinion.
        corrected = {_reading_of(each): each for each in self.assessed}
        self.assessments = sorted(corrected.values(), key=lambda each: each.number)
        self.withdrawn = not self.assessments
        self.views = current_views(self.images, self.assessments)
        self.assessment = max(self.views, key=_worry) if self.views else case.assessments[-1]
        self.taken_on = next(each.taken_on for each in case.images if each.id == self.assessment.image_id)
        self.entered = case.assessments[-1].entered
        self.stated = completed(self.entered, *(image.dicom for image in reversed(self.images)))

        self.plans = list(filter(self.stands, case.plans))
        self.plan = self.plans[-1] if self.plans else None
        given = (list(filter(self.stands, referral.verdicts)) for referral in case.referrals)
        self.answers = [Answer(verdicts[0], verdicts[-1]) for verdicts in given if verdicts]
        self.verdict = self.answers[-1].verdict if self.answers else None
        self.impressions = [] if self.withdrawn else case.impressions
        self.specimens = _specimens(case.histology_results)
        self.acknowledged = {each.subject_id for each in case.acknowledgements}

    @property
    def statement(self) -> Statement | None:
        if self.withdrawn:
            return None
        case = self.case
        return Statement(
            day=case.created_at.date(),
            author_id=case.created_by_id,
            practice_id=case.practice_id,
            patient=self.stated.patient,
            birth_date=case.birth_date,
        )

    def stands(self, fact: Plan | Verdict) -> bool:
        withdrawn_at = self._withdrawn_at[self._by_id[fact.assessment_id].image_id]
        return withdrawn_at is None or withdrawn_at < fact.created_at

    def is_on_current(self, fact: Plan | Verdict) -> bool:
        """Its author saw the photo and findings that now stand, even if they changed and changed back."""
        seen, current = self._by_id[fact.assessment_id], self.assessment
        return _reading_of(seen) == _reading_of(current) and seen.entered == current.entered


def current_views(images: list[CaseImage], assessments: list[CaseAssessment]) -> list[CaseAssessment]:
    """The latest result of each photo since the last retake."""
    latest, views = {each.image_id: each for each in assessments}, list[CaseAssessment]()
    for image in images:
        if image.id in latest:
            views = [*views, latest[image.id]] if image.further_view else [latest[image.id]]
    return views


def model_reasons(assessment: CaseAssessment) -> list[Reason]:
    """Why the photo must be retaken or its scores need an expert. Later facts do not change these."""
    reasons = assessment.result.reasons
    return [
        Reason(code=each.code, message=each.message) for each in reasons if each.code not in CLINICAL_REASONS
    ]


def model_outcome(assessment: CaseAssessment) -> Outcome:
    """The outcome by the photo and findings alone."""
    if assessment.outcome is Outcome.UNCERTAIN and not model_reasons(assessment):
        return Outcome.LIKELY_BENIGN
    return assessment.outcome


def adds_worry(new: CaseAssessment, old: CaseAssessment) -> bool:
    """Whether someone who has acted on `old` must look again at `new`, a later result of the same photo."""
    return not _worries(new) <= _worries(old) or (
        model_outcome(old) is not Outcome.SUSPICIOUS
        and model_outcome(new) not in (model_outcome(old), Outcome.LIKELY_BENIGN)
    )


def _worries(assessment: CaseAssessment) -> set[str]:
    entered = assessment.entered
    ticked = (*entered.concern, *entered.findings.items())
    return {name for name, holds in ticked if holds} | {reason.code for reason in model_reasons(assessment)}


def _worry(assessment: CaseAssessment) -> tuple[int, float]:
    return _BY_WORRY.index(model_outcome(assessment)), assessment.result.cancer_risk or 0


def _reading_of(assessment: CaseAssessment) -> tuple[object, ...]:
    thresholds = tuple(assessment.thresholds.root.items())
    return assessment.image_id, assessment.model_version, thresholds, assessment.result.image is None


def _specimens(results: list[Histology]) -> list[Specimen]:
    in_order = sorted(results, key=lambda result: (result.specimen, result.number))
    histories = (list(rows) for _, rows in groupby(in_order, key=lambda result: result.specimen))
    return [Specimen(rows, diagnosis) for rows in histories if (diagnosis := rows[-1].diagnosis)]
