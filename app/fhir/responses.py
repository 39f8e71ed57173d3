"""Answers in FHIR's own form: its media type, search Bundles and OperationOutcomes."""

from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json

from app.fhir.elements import Json, address_of, resource
from app.fhir.query import CURSOR, Terms
from app.fhir.search import SearchResult
from app.http.urls import public_url
from app.platform.errors import AppError

FHIR_PREFIX = "/fhir"
MEDIA_TYPE = "application/fhir+json"
_ISSUE_TYPES = {
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    409: "conflict",
    412: "conflict",
    413: "too-long",
    415: "not-supported",
    429: "throttled",
    500: "exception",
    503: "transient",
}


class FhirResponse(JSONResponse):
    media_type = MEDIA_TYPE

    def render(self, content: Any) -> bytes:
        return to_json(content)


class FhirResource(BaseModel):
    """A resource as FHIR R4 defines it."""

    model_config = ConfigDict(extra="allow")

    resourceType: str


def base_url(request: Request) -> str:
    return public_url(request, FHIR_PREFIX)


def searchset(request: Request, kind: str, terms: Terms, found: SearchResult) -> Response:
    base = base_url(request)
    pages = {"self": terms}
    if found.last:
        pages["next"] = [*(term for term in terms if term[0] != CURSOR), (CURSOR, found.last.cursor)]
    bundle: Json = {
        "resourceType": "Bundle",
        "type": "searchset",
        "link": [
            {"relation": relation, "url": f"{base}/{kind}?{urlencode(query)}".removesuffix("?")}
            for relation, query in pages.items()
        ],
    }
    if found.total is not None:
        bundle["total"] = found.total
    elif not found.last and CURSOR not in dict(terms):  # counting further would read every match
        bundle["total"] = len(found.matches)
    if found.matches:
        bundle["entry"] = [
            {"fullUrl": f"{base}/{address_of(built)}", "resource": built, "search": {"mode": mode}}
            for mode, resources in (("match", found.matches), ("include", found.included))
            for built in resources
        ]
    return FhirResponse(bundle)


def operation_outcome(_request: Request, error: AppError) -> Response:
    faults = [(fault.message, fault.field) for fault in error.fields] or [(error.message, "")]
    issues = [
        {
            "severity": "error",
            "code": _ISSUE_TYPES.get(error.status, "invalid"),
            "details": {"coding": [{"system": "urn:lesionwise:error", "code": error.code}], "text": message},
            "diagnostics": field and f"{field}: {message}",
            "expression": [field] if field.startswith("Bundle") else None,
        }
        for message, field in faults
    ]
    return FhirResponse(resource("OperationOutcome", None, issue=issues), error.status, error.headers)
