"""The Patient of a case."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.chart.models import Patient
from app.chart.own_systems import own_systems
from app.chart.registry import joined_records
from app.chart.schemas.cases import CaseView
from app.fhir.elements import Json, resource, tidy
from app.fhir.subjects import meta_of, patient_id_of
from app.platform.clinic import Clinic

# An issuer that is a URI is an identifier's `system`. Any other is its assigner's name.
URI_PREFIXES = ("http://", "https://", "urn:")


def patients(case: CaseView) -> list[Json]:
    """Without its identifiers, which `with_records` adds."""
    patient = case.patient
    return [
        resource(
            "Patient",
            patient_id_of(case),
            meta=meta_of(case),
            name=[{"text": patient.name}],
            gender=patient.sex,
            birthDate=patient.birth_date and patient.birth_date.isoformat(),
        )
    ]


def with_records(clinic: Clinic, actor: Actor, built: list[Json]) -> list[Json]:
    """For Patients made from cases that the actor may see. A narrowed caller gets one identifier."""
    ids = [UUID(each["id"]) for each in built]
    with clinic.db.read() as session:
        records = [*session.scalars(select(Patient).where(Patient.id.in_(ids)))]
        records += [] if actor.is_narrowed else joined_records(session, ids)
        systems = own_systems(session)
    identifiers: dict[UUID, list[Json]] = {patient_id: [] for patient_id in ids}
    for record in records:
        identifiers[record.main_id or record.id].append(identifier_of(record, systems))
    return [tidy(each | {"identifier": identifiers[UUID(each["id"])]}) for each in built]


def identifier_of(record: Patient, own: Sequence[str]) -> Json:
    issuer = record.issuer or next(iter(own), "")
    is_uri = issuer.startswith(URI_PREFIXES) and len(issuer.split()) == 1
    source = {"system": issuer} if is_uri else {"assigner": {"display": issuer}}
    return {"use": None if record.main_id else "usual", **source, "value": record.identifier}
