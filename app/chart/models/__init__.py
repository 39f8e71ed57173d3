"""The chart's tables. They hold what people and the model said, and columns derived from it for lists."""

from app.chart.models.care import Acknowledgement, Histology, Impression, Plan
from app.chart.models.cases import Case, CaseAssessment, CaseImage, HeatMap, PendingRebuild, StoredThresholds
from app.chart.models.documents import Statement, StoredResult
from app.chart.models.letterheads import Letterhead
from app.chart.models.patients import (
    Lesion,
    NamesPatient,
    NameWord,
    OwnSystem,
    Patient,
    PatientStatement,
    identity_key,
    search_key,
)
from app.chart.models.review import Referral, ReviewRequest, SecondReadShare, Verdict
from app.chart.models.visits import PhoneLink, Signature, TrayPhoto, Visit

__all__ = [
    "Acknowledgement",
    "Case",
    "CaseAssessment",
    "CaseImage",
    "HeatMap",
    "Histology",
    "Impression",
    "Lesion",
    "Letterhead",
    "NameWord",
    "NamesPatient",
    "OwnSystem",
    "Patient",
    "PatientStatement",
    "PendingRebuild",
    "PhoneLink",
    "Plan",
    "Referral",
    "ReviewRequest",
    "SecondReadShare",
    "Signature",
    "Statement",
    "StoredResult",
    "StoredThresholds",
    "TrayPhoto",
    "Verdict",
    "Visit",
    "identity_key",
    "search_key",
]
