"""How soon an expert should see a case."""

from datetime import timedelta
from enum import StrEnum

from ml.schemas.assessment import Assessment, Outcome
from ml.schemas.presentation import Concern
from ml.vocabulary import CANCERS, Diagnosis

_FAST_CANCERS = (Diagnosis.MEL, Diagnosis.SCC)
_POSSIBLE = 0.1


class Urgency(StrEnum):
    """Stored by position: most urgent first."""

    URGENT = "urgent"
    SOON = "soon"
    ROUTINE = "routine"

    @property
    def label(self) -> str:
        return self.capitalize()

    @property
    def time_allowed(self) -> timedelta:
        return timedelta(days={Urgency.URGENT: 1, Urgency.SOON: 3, Urgency.ROUTINE: 7}[self])


def urgency_of(assessment: Assessment, concern: Concern) -> Urgency:
    """Urgent if melanoma or SCC is possible; soon if another cancer is, or the image told nothing."""

    def possible(diagnoses: tuple[Diagnosis, ...]) -> bool:
        image = assessment.image
        if image is None or assessment.outcome is Outcome.LIKELY_BENIGN:
            return False
        probability = sum(image.probabilities[diagnosis] for diagnosis in diagnoses)
        return probability >= _POSSIBLE or not set(diagnoses).isdisjoint(image.cannot_rule_out)

    if possible(_FAST_CANCERS) or concern.melanoma_features or concern.suspects_malignancy:
        return Urgency.URGENT
    if possible(CANCERS) or assessment.image is None or concern.changing or concern.bleeding:
        return Urgency.SOON
    return Urgency.ROUTINE
