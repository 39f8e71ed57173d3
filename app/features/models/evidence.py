"""Which assessments a histology result speaks to."""

from sqlalchemy import ColumnElement, exists

from app.chart.models import Case, CaseAssessment, CaseImage
from ml.schemas.assessment import Outcome
from ml.vocabulary import Pathology

# A clear re-excision alone does not say what the lesion was.
DIAGNOSED = Case.diagnosed_at.is_not(None) & (Case.diagnosis != Pathology.NO_RESIDUAL)


def of_usable_photo(assessment: type[CaseAssessment]) -> ColumnElement[bool]:
    """A withdrawn photo may show another lesion altogether."""
    withdrawn = exists().where(CaseImage.id == assessment.image_id, CaseImage.withdrawn_at.is_not(None))
    return (assessment.outcome != Outcome.RETAKE) & ~withdrawn
