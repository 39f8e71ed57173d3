"""A made-up transaction for the OpenAPI description. A test submits it."""

from typing import Any

_IMAGE = "/9j/4AAQSkZJRg=="  # the first bytes of a JPEG
_PATIENT = "urn:uuid:0b5d0f3e-8c1a-4f0b-9d53-2f6f3c1d7a10"
_RESOURCES: list[dict[str, Any]] = [
    {
        "resourceType": "Patient",
        "identifier": [{"value": "A-17"}],
        "gender": "male",
        "birthDate": "1959-04-12",
    },
    {
        "resourceType": "Media",
        "status": "completed",
        "identifier": [{"value": "order-4711"}],
        "subject": {"reference": _PATIENT},
        "bodySite": {"coding": [{"system": "urn:lesionwise:site", "code": "head_neck"}]},
        "content": {"contentType": "image/jpeg", "data": _IMAGE},
    },
    {
        "resourceType": "Observation",
        "status": "final",
        "subject": {"reference": _PATIENT},
        "code": {"coding": [{"system": "urn:lesionwise:finding", "code": "arborizing_telangiectasia"}]},
        "valueBoolean": True,
    },
]
BUNDLE = {
    "resourceType": "Bundle",
    "type": "transaction",
    "entry": [
        ({"fullUrl": _PATIENT} if sent["resourceType"] == "Patient" else {})
        | {"resource": sent, "request": {"method": "POST", "url": sent["resourceType"]}}
        for sent in _RESOURCES
    ],
}
