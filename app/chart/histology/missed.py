"""Keeping track of the cancers that were shown as likely benign."""

from sqlalchemy import bindparam, or_, select
from sqlalchemy.orm import Session

from app.chart.cases.models import Case, CaseAssessment
from app.chart.histology.models import MissedCancer
from ml.schemas.assessment import Outcome

_TRACKED = select(MissedCancer).where(MissedCancer.case_id == bindparam("case_id"))


def track_missed_cancer(session: Session, case: Case) -> None:
    """Any assessment of the case counts, and so do those of the lesion's other visits before the result."""
    tracked = session.scalar(_TRACKED, {"case_id": case.id})
    result = case.histology_results[-1]
    assessment_id = None
    if result.is_cancer:
        visits = select(Case.id).where(Case.lesion_id == case.lesion_id)
        assessment_id = session.scalar(
            select(CaseAssessment.id)
            .where(CaseAssessment.case_id.in_(visits), CaseAssessment.outcome == Outcome.LIKELY_BENIGN)
            .where(or_(CaseAssessment.case_id == case.id, CaseAssessment.created_at <= result.created_at))
            .order_by(CaseAssessment.created_at)
            .limit(1)
        )
    if assessment_id and tracked:
        tracked.assessment_id = assessment_id
    elif assessment_id:
        session.add(MissedCancer(case_id=case.id, assessment_id=assessment_id))
    elif tracked:
        session.delete(tracked)
