"""Registering a patient before their first case, and correcting their record."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import sees_whole_record
from app.chart.changes import Change
from app.chart.details import PatientDetails
from app.chart.models import Lesion, Patient, PatientStatement, search_key
from app.chart.patients.identity import (
    Scrutiny,
    add_identifiers,
    check_against_record,
    find_or_register,
    identifier_taken,
    profile_of,
)
from app.chart.patients.records import find_patient, record_view
from app.chart.registry import find_record, joined_records
from app.chart.schemas.entries import Identifier, NewPatient
from app.chart.schemas.patients import PatientCorrection, PatientRecord
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Forbidden, NotFound


def register_patient(clinic: Clinic, actor: Actor, *, new: NewPatient) -> PatientRecord:
    """Adds the patient, or adds to the record that has the identifier if nothing contradicts it."""
    with clinic.db.write() as session:
        return record_view(session, actor, register(session, actor, new).main)


def register(session: Session, actor: Actor, new: NewPatient) -> Patient:
    record = find_or_register(session, new)
    assert record is not None  # a new patient has an identifier
    change, patient = Change(session, actor, None, [record]), record.main
    profile = profile_of(session, patient)
    check_against_record(
        session, actor, patient, profile, new.as_entry, scrutiny=Scrutiny.in_person(confirmed=new.confirmed)
    )
    add_identifiers(session, record, new.identifiers)
    said = new.model_dump(mode="json", include=set(PatientDetails.model_fields), exclude_none=True)
    change.add_statement(record, said)
    change.save()
    audit(session, actor, "patient.registered", subject_id=patient.id)
    return record


def correct_patient(
    clinic: Clinic, actor: Actor, *, patient_id: UUID, new: PatientCorrection
) -> PatientRecord:
    """Every case of the patient follows the corrected record."""
    with changing_record(clinic, actor, patient_id) as (change, patient):
        session = change.session
        before = record_view(session, actor, patient)
        if new.version and new.version != before.version:
            message = "This record has changed since you opened it. Read it again first."
            raise Conflict(message, code="record_changed")
        if new.identifier and (new.identifier, new.issuer) != (before.identifier, before.issuer):
            _rename(session, patient, Identifier(identifier=new.identifier, issuer=new.issuer))
            change.note_every_case("case.patient_corrected")
        recorded = before.model_dump(mode="json")
        sent = new.model_dump(mode="json", include=set(PatientDetails.model_fields), exclude_unset=True)
        said = {field: value for field, value in sent.items() if value != recorded[field]}
        change.add_statement(patient, said)
        change.save()
        audit(session, actor, "patient.corrected", subject_id=patient.id, fields=" ".join(said))
        after = record_view(session, actor, patient)
        for field in sorted(said.keys() & {"sex", "fitzpatrick"}):
            if getattr(after, field) != said[field]:
                message = (
                    "A case of this patient says otherwise. Correct that case with Change findings first."
                )
                raise Conflict(message, code="record_mismatch", field=field)
        return after


def add_identifier(clinic: Clinic, actor: Actor, *, patient_id: UUID, new: Identifier) -> PatientRecord:
    with changing_record(clinic, actor, patient_id) as (change, patient):
        add_identifiers(change.session, patient, [new])
        audit(change.session, actor, "patient.identifier_added", subject_id=patient.id)
        return record_view(change.session, actor, patient)


def remove_identifier(clinic: Clinic, actor: Actor, *, patient_id: UUID, record_id: UUID) -> PatientRecord:
    """What was filed under it stays with the patient."""
    with changing_record(clinic, actor, patient_id) as (change, patient):
        session = change.session
        records = joined_records(session, [patient.id])
        record = next((each for each in records if each.id == record_id and not each.merged_at), None)
        if record is None or record.joined_to_id is None:
            raise NotFound("This patient has no such further identifier.")
        _hand_over(session, record, patient, to_id=record.joined_to_id)
        session.delete(record)
        audit(session, actor, "patient.identifier_removed", subject_id=patient.id)
        return record_view(session, actor, patient)


@contextmanager
def changing_record(clinic: Clinic, actor: Actor, patient_id: UUID) -> Iterator[tuple[Change, Patient]]:
    """A transaction with the whole chart locked."""
    with clinic.db.write() as session:
        change, (patient,) = lock_patients(session, actor, patient_id)
        yield change, patient


def lock_patients(session: Session, actor: Actor, *patient_ids: UUID) -> tuple[Change, list[Patient]]:
    patients = [find_patient(session, actor, patient_id) for patient_id in patient_ids]
    change = Change(session, actor, Lesion.patient_id.in_([each.id for each in patients]), patients)
    if not all(sees_whole_record(session, actor, patient) for patient in patients):
        raise Forbidden("Only someone who can see the whole record can change it.")
    if any(each.main_id for each in patients):
        raise Conflict("This record has just been merged. Open it again.", code="record_changed")
    return change, patients


def _rename(session: Session, patient: Patient, new: Identifier) -> None:
    if find_record(session, identifier=new.identifier, issuer=new.issuer) not in (None, patient):
        raise identifier_taken()
    patient.identifier, patient.issuer = new.identifier, new.issuer or ""
    patient.search_key = search_key(new.identifier)


def _hand_over(session: Session, record: Patient, patient: Patient, *, to_id: UUID) -> None:
    """Whatever refers to the record now refers to the one that it was joined to."""
    lesions = update(Lesion).filter_by(patient_id=patient.id, filed_under_id=record.id)
    session.execute(lesions.values(filed_under_id=None if to_id == patient.id else to_id))
    joined = update(Patient).filter_by(main_id=patient.id, joined_to_id=record.id)
    session.execute(joined.values(joined_to_id=to_id))
    session.execute(update(PatientStatement).filter_by(patient_id=record.id).values(patient_id=to_id))
