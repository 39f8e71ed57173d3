"""Made-up examples for the OpenAPI description. Tests check each against its schema."""

from typing import Any

from pydantic import BaseModel

from app.access.accounts.schemas import NewKey, NewUser
from app.api.uploads import CaseUpload, FullUpload, ImageUpload
from app.chart.schemas.care import NewImpression, NewPlan
from app.chart.schemas.entries import CaseSearch, Filing, NewCase, NewPatient
from app.chart.schemas.histology import NewHistology
from app.chart.schemas.patients import PatientCorrection, PatientSearch
from app.chart.schemas.results import ResultView
from app.chart.schemas.review import NewReferral, NewVerdict
from app.http.problems import Problem
from ml.schemas.presentation import Presentation

_IMAGE = "/9j/4AAQSkZJRg=="  # the first bytes of a JPEG
_FINDINGS = {"arborizing_telangiectasia": True, "pigment_network": False}
_CASE = {
    "patient": {"identifier": "A-17", "age": 67, "sex": "male"},
    "lesion": {"site": "head_neck", "size_mm": 6},
    "findings": _FINDINGS,
    "external_id": "order-4711",
}
_PROBABILITIES = {
    **{"mel": 0.02, "bcc": 0.85, "scc": 0.03, "akiec": 0.04},
    **{"nv": 0.02, "bkl": 0.02, "df": 0.01, "vasc": 0.01},
}
EXAMPLES: dict[type[BaseModel], dict[str, Any]] = {
    NewCase: _CASE,
    CaseUpload: {"image": _IMAGE, "case": _CASE},
    FullUpload: {"image": _IMAGE, "case": _CASE},
    ImageUpload: {"image": _IMAGE},
    Presentation: {"findings": _FINDINGS, "concern": {"bleeding": True}},
    CaseSearch: {"patient_identifier": "A-17", "limit": 20},
    Filing: {"patient": {"identifier": "A-71"}},
    PatientSearch: {"identifier": "A-1"},
    NewPatient: {"identifier": "A-17", "name": "Sample Patient", "birth_date": "1959-04-23", "sex": "male"},
    PatientCorrection: {"immunosuppressed": True, "consents_to_training": True},
    NewReferral: {"question": "Could this be an amelanotic melanoma?"},
    NewVerdict: {"decision": "biopsy", "diagnosis": "bcc", "note": "A punch biopsy will do."},
    NewPlan: {"action": "excise", "note": "With a 4 mm margin."},
    NewImpression: {"diagnosis": "bcc"},
    NewHistology: {"diagnosis": "bcc", "reported_on": "2026-03-02", "margins": "clear", "note": "Nodular."},
    NewUser: {"email": "doctor@example.org", "role": "clinician"},
    NewKey: {"name": "Reporting", "role": "clinician", "read_only": True},
    ResultView: {
        "outcome": "suspicious",
        "refer_to_expert": False,
        "summary": "Basal cell carcinoma is likely.",
        "advice": "Examine the lesion and record a plan.",
        "reasons": [],
        "cancer_risk": 0.99,
        "image": {
            "probabilities": _PROBABILITIES,
            "cancer_risk": 0.94,
            "entropy": 0.7,
            "disagreement": 0.05,
            "ambiguity": 0.65,
            "member_cancer_risks": [0.91, 0.96, 0.95],
            "cannot_rule_out": ["bcc"],
            "unfamiliarity": 0.4,
        },
        "bcc": {"findings": 0.7, "image": 0.85, "fused": 0.9, "effects": {"arborizing_telangiectasia": 0.3}},
        "model_version": "example",
    },
    Problem: {
        "type": "about:blank",
        "title": "Unprocessable Entity",
        "status": 422,
        "code": "invalid",
        "detail": "patient.age: Input should be less than or equal to 130",
        "errors": [{"field": "patient.age", "message": "Input should be less than or equal to 130"}],
    },
}
