"""Merging two records of one person, and undoing that."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.changes import Change
from app.chart.models import Lesion, Patient
from app.chart.patients.corrections import changing_record, lock_patients
from app.chart.patients.records import record_view
from app.chart.registry import joined_records, last_number, records_of
from app.chart.rules.differences import Difference
from app.chart.schemas.patients import PatientRecord
from app.chart.statements import update_details
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound


def merge_patients(clinic: Clinic, actor: Actor, *, patient_id: UUID, duplicate_id: UUID) -> PatientRecord:
    """The duplicate's lesions are numbered after the patient's own, and its identifiers go on working."""
    with clinic.db.write() as session:
        change, (patient, duplicate) = lock_patients(session, actor, patient_id, duplicate_id)
        if patient is duplicate:
            raise Invalid("These are one record already.", code="same_patient", field="patient_id")
        if patient.birth_date and duplicate.birth_date and patient.birth_date != duplicate.birth_date:
            message = (
                f"These records have different birth dates: {Difference.show(patient.birth_date)} and "
                f"{Difference.show(duplicate.birth_date)}. If one is wrong, correct it first."
            )
            raise Conflict(message, code="record_mismatch")
        numbered = enumerate(_lesions(change, duplicate), last_number(session, patient) + 1)
        for number, lesion in numbered:
            lesion.filed_under_id = lesion.filed_under_id or duplicate.id
            lesion.number_before_merge = lesion.number_before_merge or lesion.number
            lesion.patient, lesion.number = patient, number
        for record in records_of(session, duplicate):
            record.main_record = patient
        duplicate.joined_to_id, duplicate.merged_at = patient.id, change.now
        _finish(change, patient, duplicate, "merged")
        return record_view(session, actor, patient)


def undo_merge(clinic: Clinic, actor: Actor, *, patient_id: UUID, duplicate_id: UUID) -> PatientRecord:
    """The record takes back its lesions, with any that came under its identifiers since."""
    with changing_record(clinic, actor, patient_id) as (change, patient):
        records = joined_records(change.session, [patient.id])
        duplicate = next((each for each in records if each.id == duplicate_id and each.merged_at), None)
        if duplicate is None:
            raise NotFound("No such record is merged into this one.")
        leaving = {record.id: record for record in _with_those_joined(duplicate, records)}
        _return_lesions(
            [each for each in _lesions(change, patient) if each.filed_under_id in leaving], duplicate
        )
        for record in leaving.values():
            record.main_record = None if record is duplicate else duplicate
        duplicate.joined_to_id = duplicate.merged_at = None
        _finish(change, patient, duplicate, "merge_undone")
        return record_view(change.session, actor, patient)


def _lesions(change: Change, patient: Patient) -> Sequence[Lesion]:
    return change.session.scalars(
        select(Lesion).filter_by(patient_id=patient.id).order_by(Lesion.number)
    ).all()


def _with_those_joined(record: Patient, records: Sequence[Patient]) -> Iterator[Patient]:
    yield record
    for other in records:
        if other.joined_to_id == record.id:
            yield from _with_those_joined(other, records)


def _return_lesions(lesions: list[Lesion], patient: Patient) -> None:
    """Its own lesions get their old numbers, which letters and specimen pots may bear."""
    own = {each: each.number_before_merge for each in lesions if each.filed_under_id == patient.id}
    last = max(filter(None, own.values()), default=0)
    for lesion in lesions:
        if not (number := own.get(lesion)):
            number = last = last + 1
        lesion.patient, lesion.number = patient, number
        if lesion in own:
            lesion.filed_under_id = lesion.number_before_merge = None


def _finish(change: Change, patient: Patient, duplicate: Patient, happened: str) -> None:
    for one, other in (patient, duplicate), (duplicate, patient):
        update_details(change.session, one)
        audit(change.session, change.actor, f"patient.{happened}", subject_id=one.id, other_id=str(other.id))
    change.note_every_case(f"case.patient_{happened}")
    change.save()
