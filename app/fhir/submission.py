"""A transaction Bundle becomes one case. It runs the model, so call it through the inference gate."""

from typing import Any

from app.access.accounts.actor import Actor
from app.chart.cases import intake
from app.chart.cases.retries import ByContent
from app.chart.schemas.cases import CaseView
from app.fhir import incoming
from app.fhir.elements import Json, address_of, resource
from app.fhir.observations import observation_id, observations
from app.fhir.referrals import service_requests
from app.fhir.report import reports
from app.fhir.subjects import media, patients
from app.fhir.translation import Translation, field_of, parse_bundle
from app.platform.clinic import Clinic
from app.platform.errors import AppError


def submit_bundle(
    clinic: Clinic, actor: Actor, *, sent: Any, idempotency_key: str | None
) -> tuple[CaseView, incoming.Bundle]:
    """A retry is recognised by its key, or else by the Bundle's identifier, or else by its content."""
    bundle = parse_bundle(sent)
    translation = Translation.of(bundle)
    try:
        image, new = translation.image, translation.new_case()
        named = bundle.identifier and f"{bundle.identifier.system or ''}|{bundle.identifier.value}"
        key = idempotency_key or (f"bundle {named}" if named else ByContent("bundle"))
        return intake.create_case(clinic, actor, image=image, new=new, idempotency_key=key), bundle
    except AppError as refusal:
        refusal.fields = [translation.locate(fault) for fault in refusal.fields]
        raise


def transaction_response(base: str, case: CaseView, bundle: incoming.Bundle) -> Json:
    """An entry for each that was sent, in the same order."""
    entries = [_outcome(base, case, entry.resource) for entry in bundle.entry]
    return resource("Bundle", None, type="transaction-response", entry=entries)


def _outcome(base: str, case: CaseView, sent: incoming.IncomingResource) -> Json:
    stored: list[Json]
    match sent:
        case incoming.Binary():
            return {"response": {"status": "201 Created", "location": f"Binary/{case.images[0].id}"}}
        case incoming.Observation():
            wanted = observation_id(case.id, field_of(sent).partition(".")[2])
            stored = [built for built in observations(case) if built["id"] == wanted]
        case incoming.Patient():
            stored = patients(case)
        case incoming.Media():
            stored = media(case)
        case incoming.ServiceRequest():
            stored = service_requests(case)
        case _:
            stored = reports(case)
    if not stored:  # such as a finding that was not assessed
        return {"response": {"status": "200 OK"}}
    address = address_of(stored[0])
    # A patient may be known already.
    status = "200 OK" if isinstance(sent, incoming.Patient) else "201 Created"
    return {
        "fullUrl": f"{base}/{address}",
        "resource": stored[0],
        "response": {"status": status, "location": address, "lastModified": case.updated_at},
    }
