from typing import Annotated, Any

from fastapi import Depends, Request

from app.access.ehr.calls import calling_ehr
from app.access.ehr.models import Ehr
from app.features.ehr.cards import Cards, PatientViewCall, cards_for
from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC, SIGNED_BODY, bearer_token
from app.http.routing import api_router
from app.http.urls import CDS_PATH, LAUNCH_PATH, public_url

router = api_router("CDS Hooks", prefix=CDS_PATH)
_SERVICE = "lesionwise"


@router.get("", dependencies=[PUBLIC])
def discover_cds_services() -> dict[str, Any]:
    """The one service, and what it asks to be sent."""
    service = {
        "id": _SERVICE,
        "hook": "patient-view",
        "title": "Skin lesions that need attention",
        "description": "A cancer with no plan, an expert's answer, an overdue recall or a missing result.",
        "prefetch": {"patient": "Patient/{{context.patientId}}"},
    }
    return {"services": [service]}


def _caller(request: Request, clinic: ThisClinic) -> Ehr:
    audience = public_url(request, f"{CDS_PATH}/{_SERVICE}")
    return calling_ehr(clinic, token=bearer_token(request) or "", audience=audience)


@router.post(f"/{_SERVICE}", dependencies=[SIGNED_BODY], response_model_exclude_none=True)
def call_patient_view(
    request: Request, clinic: ThisClinic, ehr: Annotated[Ehr, Depends(_caller)], call: PatientViewCall
) -> Cards:
    """What is due for the patient. The bearer token is a JWT that a registered EHR signed for this call."""
    return cards_for(clinic, ehr, call, launch_url=public_url(request, LAUNCH_PATH))
