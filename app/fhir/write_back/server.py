"""An EHR's FHIR server, as SMART backend services reach it. Everything raises SendingFailed."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from app.access.ehr.models import Ehr
from app.access.ehr.oauth import FHIR_ID, FhirServer, discover, parsed, request_token, step
from app.access.ehr.schemas import Authentication
from app.fhir.elements import Json
from app.platform.outbound.sending import SendingFailed

NOT_OFFERED = (400, 403, 404, 405, 501)


class _Interaction(BaseModel):
    code: str


class _Capability(BaseModel):
    type: str
    interaction: list[_Interaction] = []
    conditionalCreate: bool = False


class _Rest(BaseModel):
    resource: list[_Capability] = []


class _CapabilityStatement(BaseModel):
    rest: list[_Rest] = []


class Stored(BaseModel, extra="allow"):
    """A resource of the EHR's. What is not named here is kept, so that it can be put back."""

    resourceType: str
    id: str = Field(pattern=FHIR_ID)


class _Entry(BaseModel):
    resource: dict[str, Any] = {}


class _Searchset(BaseModel):
    entry: list[_Entry] = []


@dataclass(frozen=True)
class Server:
    fhir: FhirServer
    creates: dict[str, _Capability]  # by the types that it lets a client create

    @classmethod
    def of(cls, ehr: Ehr) -> Self:
        settings = ehr.settings
        with step("Reading its CapabilityStatement"):
            statement = parsed(_CapabilityStatement, FhirServer(settings.fhir_url).request("GET", "metadata"))
        offered = (each for rest in statement.rest for each in rest.resource)
        creates = {each.type: each for each in offered if _Interaction(code="create") in each.interaction}
        written = ["DocumentReference", *creates.keys() & {"DiagnosticReport"}]
        scopes = [
            "system/Patient.read",
            *(f"system/{kind}.{act}" for kind in written for act in ("read", "write")),
        ]
        grant = {"grant_type": "client_credentials", "scope": settings.backend_scope or " ".join(scopes)}
        by_secret = ehr.client_secret and not settings.backend_client_id
        token = request_token(
            ehr,
            discover(ehr),
            grant,
            client_id=settings.backend_client_id or settings.client_id,
            by=Authentication.SECRET if by_secret else Authentication.KEY,
        )
        return cls(FhirServer(settings.fhir_url, token.access_token), creates)

    def search(self, kind: str, **terms: str) -> list[Json]:
        """Check what is found: a server may pass over a parameter that it does not know."""
        answer = self.fhir.request("GET", f"{kind}?{urlencode(terms)}")
        found = (entry.resource for entry in parsed(_Searchset, answer).entry)
        return [
            each
            for each in found
            if each.get("resourceType") == kind and re.match(FHIR_ID, str(each.get("id", "")))
        ]

    def read(self, kind: str, resource_id: str) -> Json:
        return parsed(Stored, self.fhir.request("GET", f"{kind}/{resource_id}")).model_dump()

    def create(self, built: Json, **unless: str) -> str:
        """The id of the new resource, or of the one that already meets the condition."""
        kind = built["resourceType"]
        answer = self.fhir.request("POST", kind, built, {"If-None-Exist": urlencode(unless, safe=":|/")})
        with suppress(SendingFailed):
            if (stored := parsed(Stored, answer)).resourceType == kind:
                return stored.id
        located = re.search(rf"\b{kind}/([^/?]+)", answer.headers.get("Location", ""))
        if not (located and re.match(FHIR_ID, located[1])):
            raise SendingFailed("The answer does not say where it was stored.", answer.status)
        return located[1]

    def update(self, built: Json) -> None:
        self.fhir.request("PUT", f"{built['resourceType']}/{built['id']}", built)

    def creates_once(self, kind: str) -> bool:
        return kind in self.creates and self.creates[kind].conditionalCreate
