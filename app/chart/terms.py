"""The terms in which the chart records decisions and states."""

from enum import StrEnum

from ml.vocabulary import Pathology


class Term(StrEnum):
    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()


class ImageKind(Term):
    DERMOSCOPIC = "dermoscopic"
    # These two are stored, and never assessed.
    CONTEXT = "context"
    CLOSE_UP = "close_up"

    @property
    def label(self) -> str:
        return {ImageKind.CONTEXT: "Overview", ImageKind.CLOSE_UP: "Close-up"}.get(self) or super().label


class Action(Term):
    """What a clinician plans."""

    DISCHARGE = "discharge"
    MONITOR = "monitor"
    BIOPSY = "biopsy"
    EXCISE = "excise"
    TREAT = "treat"
    REFER_ONWARD = "refer_onward"

    @property
    def label(self) -> str:
        return "Treat without histology" if self is Action.TREAT else super().label

    @property
    def takes_specimen(self) -> bool:
        return self in (Action.BIOPSY, Action.EXCISE)


class Decision(Term):
    """What an expert advises."""

    DISCHARGE = "discharge"
    MONITOR = "monitor"
    SEE_IN_PERSON = "see_in_person"
    BIOPSY = "biopsy"
    NEW_PHOTO = "new_photo"
    EXCISE = "excise"
    TREAT = "treat"

    @property
    def takes_specimen(self) -> bool:
        return self in (Decision.BIOPSY, Decision.EXCISE)


def span_of(days: int) -> str:
    """In the largest unit that it fills: 91 days are "3 months"."""
    units = {"year": 365.25, "month": 30.44, "week": 7, "day": 1}
    count, unit = next(
        (round(days / length), unit)
        for unit, length in units.items()
        if days == int(round(days / length) * length)
    )
    return f"{count} {unit}{'s' * (count != 1)}"


# The gravest first.
MALIGNANT = (Pathology.MEL, Pathology.OTHER_MALIGNANT, Pathology.SCC, Pathology.BCC, Pathology.AKIEC)
BENIGN = tuple(each for each in Pathology if not each.is_cancer and each is not Pathology.NO_RESIDUAL)


class Urgency(Term):
    """Stored by position: most urgent first."""

    URGENT = "urgent"
    SOON = "soon"
    ROUTINE = "routine"


class StandingCode(Term):
    """The conclusion of a case, by the best evidence on its lesion."""

    LIKELY_BENIGN = "likely_benign"
    NOT_CLEARED = "not_cleared"
    SUSPICIOUS = "suspicious"
    UNCERTAIN = "uncertain"
    RETAKE = "retake"
    CANCER_ON_HISTOLOGY = "cancer_on_histology"
    BENIGN_ON_HISTOLOGY = "benign_on_histology"

    @property
    def reassures(self) -> bool:
        return self in (StandingCode.LIKELY_BENIGN, StandingCode.BENIGN_ON_HISTOLOGY)


class CaseStatus(Term):
    """How far the work on a case has got."""

    NEEDS_RETAKE = "needs_retake"
    AWAITING_REVIEW = "awaiting_review"
    NEEDS_PLAN = "needs_plan"
    REVIEWED = "reviewed"
    PLANNED = "planned"
    ASSESSED = "assessed"
    WITHDRAWN = "withdrawn"


class Need(Term):
    """What a case asks of its clinician now."""

    CANCER_PLAN = "cancer_plan"
    PLAN = "plan"
    ANSWER = "answer"
    RETAKE = "retake"
    RESULT = "result"


class Signoff(Term):
    """The statuses of a report in FHIR."""

    PRELIMINARY = "preliminary"
    FINAL = "final"
    AMENDED = "amended"
    ENTERED_IN_ERROR = "entered-in-error"
