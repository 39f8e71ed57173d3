"""The derived columns of a case. They are a cache for lists and statistics: no rule reads them back."""

from app.chart.rules.specimens import gravest
from app.chart.rules.state import CaseState
from app.chart.rules.timeline import Timeline
from ml.vocabulary import Pathology

# A change to one of these is news to whoever follows the feed of changes.
SHOWN_COLUMNS = (
    "standing",
    "status",
    "outcome",
    "urgency",
    "signoff",
    "need",
    "recall_on",
    "biopsy_planned_at",
)


def columns_of(state: CaseState) -> dict[str, object]:
    case, facts = state.evidence, state.facts
    specimen = gravest(facts.specimens)
    # A lesion is counted once against histology, in the case that holds its gravest result.
    cleared = _was_cleared(case.timeline) if specimen and specimen is case.timeline.specimen else None
    return {
        "statement": facts.statement,
        "standing": state.conclusion.code,
        "status": state.status,
        "outcome": facts.assessment.outcome,
        "cancer_risk": None if facts.withdrawn else facts.assessment.result.cancer_risk,
        "first_assessment": facts.assessed[0].number if facts.assessed else None,
        "urgency": state.urgency,
        "signoff": state.signoff,
        "need": state.need,
        "recall_on": case.recall_on,
        "biopsy_planned_at": case.biopsy and case.biopsy.created_at,
        "feared_discharge_at": state.feared_discharge and state.feared_discharge.created_at,
        "diagnosis": specimen and specimen.diagnosis,
        "diagnosed_at": max((each.result.created_at for each in facts.specimens), default=None),
        "cleared_before_histology": cleared,
        "missed_at": specimen.received_at if specimen and cleared and case.timeline.cancer else None,
    }


def _was_cleared(timeline: Timeline) -> bool | None:
    """Whether the model's result was shown as likely benign. None if there is nothing to be right about."""
    specimen = timeline.specimen
    scored = [each for facts in timeline.cases for each in facts.assessed if each.result.image]
    if specimen is None or specimen.diagnosis is Pathology.NO_RESIDUAL or not scored:
        return None
    return any(each.cleared_at and each.cleared_at < specimen.result.created_at for each in scored)
