"""Whose chart at the EHR a visit belongs in."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from app.access.ehr.context import last_launch
from app.access.ehr.models import Ehr
from app.access.ehr.oauth import step
from app.chart.models import Patient
from app.chart.own_systems import own_systems
from app.chart.patients.identity import named_record
from app.chart.rules.differences import identity_differences
from app.chart.rules.profile import Profile
from app.chart.schemas.entries import NewPatient
from app.chart.schemas.visits import VisitView
from app.features.ehr.patients import EhrPatient, read_patient
from app.fhir.patients import URI_PREFIXES
from app.fhir.write_back.server import Server
from app.platform.clinic import Clinic
from app.platform.errors import AppError
from app.platform.outbound.sending import SendingFailed


def chart_at_ehr(clinic: Clinic, ehr: Ehr, server: Server, visit: VisitView) -> tuple[str, str | None]:
    """The ids of the patient and the encounter. A launch is checked too, as the visit may have been moved."""
    with clinic.db.read() as session:
        launch, own = last_launch(session, visit.id), own_systems(session)
    if launch and _is_same(clinic, ehr, read_patient(server.fhir, launch.ehr_patient_id), visit):
        return launch.ehr_patient_id, launch.encounter_id
    for system, value in _numbers(visit, own):
        token = "|".join(re.sub(r"[\\|,$]", r"\\\g<0>", part) for part in (system, value))
        with step("Finding the patient"):
            found = server.search("Patient", identifier=token)
        same = [each["id"] for each in found if _is_same(clinic, ehr, each, visit)]
        if len(same) == 1:
            return same[0], None
    hint = "" if own else " An admin must first name the clinic's own identifier system."
    raise SendingFailed(f"The EHR has no single patient with this number, name and birth date.{hint}")


def _numbers(visit: VisitView, own: list[str]) -> Iterator[tuple[str, str]]:
    """Never a number without a system, which could be anyone's there."""
    patient = visit.patient
    for issuer, value in [
        (patient.issuer, patient.identifier),
        *((each.issuer, each.identifier) for each in patient.other_identifiers),
    ]:
        systems = own if not issuer or issuer in own else [issuer]
        yield from ((system, value) for system in systems if system.startswith(URI_PREFIXES))


def is_anothers(clinic: Clinic, ehr: Ehr, server: Server, patient_id: str, visit: VisitView) -> bool:
    """Whether this chart's number is that of another patient here. A new name at the EHR changes nothing."""
    record, _ = _record_of(clinic, ehr, read_patient(server.fhir, patient_id))
    return record is not None and record.id != visit.patient.id


def _is_same(clinic: Clinic, ehr: Ehr, theirs: object, visit: VisitView) -> bool:
    with suppress(AppError, ValidationError):
        record, named = _record_of(clinic, ehr, EhrPatient.model_validate(theirs))
        if record and record.id == visit.patient.id:
            return not any(identity_differences(named.name, named.birth_date, Profile((), record.details)))
    return False


def _record_of(clinic: Clinic, ehr: Ehr, theirs: EhrPatient) -> tuple[Patient | None, NewPatient]:
    with clinic.db.read() as session:
        named = theirs.as_new(session, ehr.settings.fhir_url)
        record = named_record(session, named)
        return record and record.main, named
