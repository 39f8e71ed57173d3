"""The chart's tables. They hold what people and the model said, and columns derived from it for lists."""

from app.chart.models.care import Acknowledgement, Histology, Impression, Plan
from app.chart.models.cases import Case, CaseAssessment, CaseImage, HeatMap, PendingRebuild, StoredThresholds
from app.chart.models.documents import Statement, StoredResult
from app.chart.models.patients import (
    Lesion,
    NamesPatient,
    NameWord,
    Patient,
    PatientStatement,
    identity_key,
    search_key,
)
from app.chart.models.review import BlindReader, Referral, ReviewRequest, SecondReadShare, Verdict

__all__ = [
    "Acknowledgement",
    "BlindReader",
    "Case",
    "CaseAssessment",
    "CaseImage",
    "HeatMap",
    "Histology",
    "Impression",
    "Lesion",
    "NameWord",
    "NamesPatient",
    "Patient",
    "PatientStatement",
    "PendingRebuild",
    "Plan",
    "Referral",
    "ReviewRequest",
    "SecondReadShare",
    "Statement",
    "StoredResult",
    "StoredThresholds",
    "Verdict",
    "identity_key",
    "search_key",
]
