"""Which assessments a histology result speaks to."""

from sqlalchemy import ColumnElement, exists

from app.chart.cases.models import CaseAssessment, CaseImage, ImageKind
from ml.schemas.assessment import Outcome


def of_usable_photo(assessment: type[CaseAssessment]) -> ColumnElement[bool]:
    """A withdrawn photo may show another lesion altogether."""
    withdrawn = exists().where(CaseImage.id == assessment.image_id, CaseImage.kind == ImageKind.WITHDRAWN)
    return (assessment.outcome != Outcome.RETAKE) & ~withdrawn
