"""Independent judges of a resource, and Bundles to submit."""

import base64
import json
import lzma
from functools import cache
from pathlib import Path

import jsonschema_rs
from fhir.resources.R4B import get_fhir_model_class
from fhirclient.models.fhirelementfactory import FHIRElementFactory

from tests import node
from tests.samples import picture

PATIENT_URL = "urn:uuid:6f1c0a52-7d0e-4a52-b1f0-3a9f2f6f0c11"


@cache
def r4_schema():
    schema = json.loads(
        lzma.decompress((Path(__file__).parent / "r4_schema/fhir.schema.json.xz").read_bytes())
    )
    # The technical correction of R4 came after this copy.
    schema["definitions"]["CapabilityStatement"]["properties"]["fhirVersion"]["enum"].append("4.0.1")
    return jsonschema_rs.Draft6Validator(schema)


def walk(value):
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from walk(inner)


def valid(response, status=200):
    assert (response.status_code, response.headers["Content-Type"]) == (status, "application/fhir+json"), (
        response.text
    )
    return valid_resource(response.json())


def valid_resource(resource):
    assert not [value for value in walk(resource) if value in (None, "", [], {})]
    assert r4_schema().is_valid(resource), resource
    get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    FHIRElementFactory.instantiate(resource["resourceType"], resource)  # R4, and strict on what is required
    addresses = [entry["fullUrl"] for entry in resource.get("entry", []) if "fullUrl" in entry]
    assert len(set(addresses)) == len(addresses)  # invariant bdl-7
    if node.INSTALLED:  # otherwise the test of the invariants skips, and says so
        assert node.ask(resource, "validate.mjs") == []
    return resource


def read(client, address, **query):
    return valid(client.get(f"/fhir/{address}", params=query or None))


def entries(bundle, mode="match"):
    return [entry["resource"] for entry in bundle.get("entry", []) if entry["search"]["mode"] == mode]


def found(client, kind, query=""):
    """The ids on every page."""
    ids, url = [], f"/fhir/{kind}?{query}"
    while url:
        bundle = valid(client.get(url))
        ids += [resource["id"] for resource in entries(bundle)]
        url = {link["relation"]: link["url"] for link in bundle["link"]}.get("next")
    return ids


def coded(system, code):
    return {"coding": [{"system": system if ":" in system else f"urn:lesionwise:{system}", "code": code}]}


def observation(system, code, **elements):
    return {"resourceType": "Observation", "status": "final", "code": coded(system, code), **elements}


def media(image=None, **elements):
    content = {"contentType": "image/jpeg", "data": base64.b64encode(image or picture()).decode()}
    return {"resourceType": "Media", "status": "completed", "content": content, **elements}


def patient(**elements):
    return {"resourceType": "Patient", **elements}


def bundle_of(*resources, **elements):
    entry = [
        {"resource": resource, "request": {"method": "POST", "url": resource["resourceType"]}}
        | ({"fullUrl": PATIENT_URL} if resource["resourceType"] == "Patient" else {})
        for resource in resources
    ]
    return {"resourceType": "Bundle", "type": "transaction", "entry": entry, **elements}


def requesting(bundle, index, **request):
    bundle["entry"][index]["request"] |= request
    return bundle


def submit(client, bundle, **headers):
    return client.post(
        "/fhir", content=json.dumps(bundle), headers={"Content-Type": "application/fhir+json", **headers}
    )
