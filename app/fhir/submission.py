"""A transaction Bundle becomes one case. It runs the model, so call it through the inference gate."""

import hashlib
from typing import Any

from sqlalchemy import or_
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.cases import intake
from app.chart.cases.retries import ByContent
from app.chart.models import Case
from app.chart.own_systems import own_systems
from app.chart.reading import cases_led_by
from app.chart.schemas.cases import CaseView
from app.fhir import incoming
from app.fhir.conditions import Target, already_stored, refuse_second_case
from app.fhir.elements import Json, address_of, resource
from app.fhir.observations import observation_id, observations
from app.fhir.parameters import case_with_id, case_with_image, case_with_referral
from app.fhir.patients import patients, with_records
from app.fhir.referrals import service_requests
from app.fhir.report import reports
from app.fhir.stated import field_of
from app.fhir.subjects import media
from app.fhir.translation import Remark, Translation, parse_bundle
from app.platform.clinic import Clinic
from app.platform.errors import AppError


def submit_bundle(
    clinic: Clinic, actor: Actor, *, sent: Any, idempotency_key: str | None, base: str
) -> tuple[CaseView, Json]:
    """The case, and a response with an entry for each that was sent, in the same order."""
    bundle = parse_bundle(sent)
    with clinic.db.read() as session:
        systems = own_systems(session)
    translation = Translation.of(bundle, systems)
    try:
        case = _create_case(clinic, actor, translation, idempotency_key)
    except AppError as refusal:
        refusal.fields = [translation.locate(fault) for fault in refusal.fields]
        raise
    [patient] = with_records(clinic, actor, patients(case))
    shown: set[str] = set()
    entries = [_outcome(base, case, patient, translation, index, shown) for index in range(len(bundle.entry))]
    return case, resource("Bundle", None, type="transaction-response", entry=entries)


def _create_case(clinic: Clinic, actor: Actor, translation: Translation, key: str | None) -> CaseView:
    """A retry is known by its key, the Bundle's identifier, a condition on the case, or else its content."""
    bundle, identifiers = translation.bundle, translation.identifiers
    with clinic.db.read() as session:
        _refuse_updates(session, actor, bundle)
        if translation.patient_target:
            identifiers = translation.patient_target.identifiers(session, actor, identifiers)
    path, condition = _condition_on_case(translation)

    def check_condition(session: Session, case: Case) -> None:
        if "?" in condition:
            refuse_second_case(session, actor, case, path=path)

    named = bundle.identifier and f"{bundle.identifier.system or ''}|{bundle.identifier.value}"
    hashed = condition and hashlib.sha256(ascii(condition).encode()).hexdigest()
    return intake.create_case(
        clinic,
        actor,
        image=translation.photos[0].data,
        further=translation.photos[1:],
        new=translation.new_case(identifiers),
        idempotency_key=key or (f"bundle {named or hashed}" if named or hashed else ByContent("bundle")),
        on_stored=check_condition,
    )


def _condition_on_case(translation: Translation) -> tuple[str, str]:
    """The report's or else a photo's conditional create or update, and where the Bundle gave it."""
    entries = list(enumerate(translation.bundle.entry))
    for index, entry in (
        *(each for each in entries if isinstance(each[1].resource, incoming.DiagnosticReport)),
        *(
            each
            for each in entries
            if each[0] in translation.photo_of and not isinstance(each[1].resource, incoming.Binary)
        ),
    ):
        if entry.target:
            return f"Bundle.entry[{index}].request", entry.target
    return "", ""


def _refuse_updates(session: Session, actor: Actor, bundle: incoming.Bundle) -> None:
    """The chart is only ever added to, so an id of ours cannot be put. Any other id is the sender's own."""
    for index, entry in enumerate(bundle.entry):
        target = (entry.target or "").replace("?_id=", "/")
        if target and "?" not in target and not isinstance(entry.resource, incoming.Patient):
            ids = [Target.of(target).id or ""]
            ours = or_(case_with_id(ids), case_with_image(ids), case_with_referral(ids))
            if session.scalar(cases_led_by(actor, [ours], []).limit(1)):
                raise already_stored(f"Bundle.entry[{index}].request")


def _outcome(
    base: str, case: CaseView, patient: Json, translation: Translation, index: int, shown: set[str]
) -> Json:
    entry = translation.bundle.entry[index]
    remarks = [*translation.remarks[index]]
    stored = patient if isinstance(entry.resource, incoming.Patient) else _stored(case, translation, index)
    response: Json = {"status": "200 OK"}  # of what is not kept, and of a patient, who may be known already
    if stored and stored is not patient:
        response["status"] = "201 Created"
        if entry.target:
            remarks.append(Remark("information", "It belongs to this case, and has the id in `location`."))
    if remarks:
        issues = [
            {
                "severity": severity,
                "code": "informational",
                "details": {"text": text},
                "expression": [f"Bundle.entry[{index}]"],
            }
            for severity, text in remarks
        ]
        response["outcome"] = resource("OperationOutcome", None, issue=issues)
    if not stored:
        return {"response": response}
    is_binary = isinstance(entry.resource, incoming.Binary)
    address = f"Binary/{stored['id']}" if is_binary else address_of(stored)
    response |= {"location": address, "lastModified": case.updated_at}
    if is_binary or address in shown:  # a Bundle may hold a resource only once
        return {"response": response}
    shown.add(address)
    return {"fullUrl": f"{base}/{address}", "resource": stored, "response": response}


def _stored(case: CaseView, translation: Translation, index: int) -> Json | None:
    match sent := translation.bundle.entry[index].resource:
        case _ if photo := translation.photo_of.get(index):
            sha256 = hashlib.sha256(photo.data).hexdigest()
            stored = [
                built for image, built in zip(case.images, media(case), strict=True) if image.sha256 == sha256
            ]
        case incoming.Observation():
            wanted = observation_id(case.id, field_of(sent).partition(".")[2])
            stored = [built for built in observations(case) if built["id"] == wanted]
        case incoming.ServiceRequest():
            stored = service_requests(case)
        case incoming.DiagnosticReport():
            stored = reports(case)
        case _:
            stored = []
    return next(iter(stored), None)
