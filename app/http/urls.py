"""The server's public addresses."""

from fastapi import Request

from app.http.dependencies import clinic_of

OPENAPI_PATH = "/api/v1/openapi.json"
PHONE_PATH = "/phone"
TOKEN_PATH = "/oauth/token"
LAUNCH_PATH = "/ehr/launch"
LAUNCH_CALLBACK_PATH = "/ehr/callback"
EHR_KEYS_PATH = "/.well-known/ehrs/{ehr_id}/jwks.json"
CDS_PATH = "/cds-services"


def public_url(request: Request, path: str) -> str:
    return (clinic_of(request).settings.public_url or str(request.base_url).rstrip("/")) + path
