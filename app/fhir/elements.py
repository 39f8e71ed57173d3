"""FHIR's data types, as plain JSON."""

import re
from datetime import datetime
from typing import Any

from app.access.accounts.actor import AccountName

Json = dict[str, Any]
URI_SYSTEM = "urn:ietf:rfc:3986"
HL7_SYSTEMS = "http://terminology.hl7.org/CodeSystem"
MACHINE_MADE = {"system": f"{HL7_SYSTEMS}/v3-ObservationValue", "code": "AIAST"}
_UNPRINTABLE = re.compile(r"[\0-\x08\x0e-\x1f\ufeff]|[^\S \t\r\n]")


def resource(kind: str, resource_id: object, /, **elements: Any) -> Json:
    built: Json = tidy({"resourceType": kind, "id": resource_id and str(resource_id), **elements})
    return built


def tidy(value: Any) -> Any:
    """Drop what FHIR forbids: nulls, empty values, control characters and unusual spaces."""
    match value:
        case dict():
            return {name: kept for name in value if (kept := tidy(value[name])) is not None} or None
        case list():
            return [kept for item in value if (kept := tidy(item)) is not None] or None
        case datetime():
            return value.isoformat(timespec="microseconds")
        case str():
            return _UNPRINTABLE.sub(" ", value).strip() or None
    return value


def reference(kind: str, resource_id: object) -> Json:
    return {"reference": f"{kind}/{resource_id}"}


def address_of(built: Json) -> str:
    return f"{built['resourceType']}/{built['id']}"


def uuid_identifier(value: object) -> Json:
    return {"system": URI_SYSTEM, "value": f"urn:uuid:{value}"}


def person(account: AccountName | None) -> Json | None:
    """A reference by identifier and name, since no Practitioner resources are served."""
    return {"identifier": uuid_identifier(account.id), "display": account.name} if account else None


def concept(system: str, code: str, display: str) -> Json:
    return {"coding": [{"system": system, "code": code, "display": display}], "text": display}


def quantity(value: float, unit: str, ucum: str) -> Json:
    return {"value": value, "unit": unit, "system": "http://unitsofmeasure.org", "code": ucum}


def percent(probability: float) -> float:
    return min(round(100 * probability, 4), 100)
