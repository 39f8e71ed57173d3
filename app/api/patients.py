from typing import Annotated
from uuid import UUID

from fastapi import Query

from app.chart.cases.filing import refile_case
from app.chart.patients import corrections, merges, records
from app.chart.patients import search as patient_search
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import Filing, Identifier, NewPatient
from app.chart.schemas.patients import (
    Duplicate,
    Merge,
    PatientCorrection,
    PatientMatches,
    PatientRecord,
    PatientSearch,
    PatientSummary,
    PatientView,
    Timeline,
)
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import api_router
from app.platform.storage.paging import Page, Paging

router = api_router("Patients")


@router.get("/patients")
def list_patients(
    clinic: ThisClinic, actor: Clinician, paging: Annotated[Paging, Query()]
) -> Page[PatientSummary]:
    """The most recently added first."""
    return records.list_patients(clinic, actor, paging=paging)


@router.post("/patients", status_code=201)
def register_patient(clinic: ThisClinic, actor: Clinician, new: NewPatient) -> PatientRecord:
    """Add a patient, or add to the record that has the identifier. A patient's first case does this too."""
    return corrections.register_patient(clinic, actor, new=new)


@router.post("/patients/search")
def search_patients(clinic: ThisClinic, actor: SearchingClinician, search: PatientSearch) -> PatientMatches:
    """Find patients by identifier, name or birth date."""
    return patient_search.search_patients(clinic, actor, search=search)


@router.get("/patients/{patient_id}")
def read_patient(clinic: ThisClinic, actor: Clinician, patient_id: UUID) -> PatientView:
    """A patient's lesions, each with its cases."""
    return records.read_patient(clinic, actor, patient_id=patient_id)


@router.patch("/patients/{patient_id}")
def correct_patient(
    clinic: ThisClinic, actor: Clinician, patient_id: UUID, new: PatientCorrection
) -> PatientRecord:
    """Correct the record, or give its history or consent. Every case follows: a child's are referred."""
    return corrections.correct_patient(clinic, actor, patient_id=patient_id, new=new)


@router.post("/patients/{patient_id}/identifiers", status_code=201)
def add_identifier(clinic: ThisClinic, actor: Clinician, patient_id: UUID, new: Identifier) -> PatientRecord:
    """Give the patient a further identifier."""
    return corrections.add_identifier(clinic, actor, patient_id=patient_id, new=new)


@router.delete("/patients/{patient_id}/identifiers/{record_id}")
def remove_identifier(
    clinic: ThisClinic, actor: Clinician, patient_id: UUID, record_id: UUID
) -> PatientRecord:
    """Remove one of `other_identifiers`, by its `id`. What was filed under it stays with the patient."""
    return corrections.remove_identifier(clinic, actor, patient_id=patient_id, record_id=record_id)


@router.get("/patients/{patient_id}/duplicates")
def list_duplicates(clinic: ThisClinic, actor: Clinician, patient_id: UUID) -> list[Duplicate]:
    """Other records that may be of the same person."""
    return patient_search.find_duplicates(clinic, actor, patient_id=patient_id)


@router.post("/patients/{patient_id}/merges", status_code=201)
def merge_patients(clinic: ThisClinic, actor: Clinician, patient_id: UUID, merge: Merge) -> PatientRecord:
    """Merge a duplicate into this patient. Its id and identifiers then lead here."""
    return merges.merge_patients(clinic, actor, patient_id=patient_id, duplicate_id=merge.patient_id)


@router.delete("/patients/{patient_id}/merges/{record_id}")
def undo_merge(clinic: ThisClinic, actor: Clinician, patient_id: UUID, record_id: UUID) -> PatientRecord:
    """Make a merged record its own again, with its lesions and any that came under its identifiers since."""
    return merges.undo_merge(clinic, actor, patient_id=patient_id, duplicate_id=record_id)


@router.get("/lesions/{lesion_id}")
def read_lesion(clinic: ThisClinic, actor: Clinician, lesion_id: UUID) -> Timeline:
    """A lesion's cases over time."""
    return records.read_lesion(clinic, actor, lesion_id=lesion_id)


@router.put("/cases/{case_id}/filing")
def move_case(clinic: ThisClinic, actor: Clinician, case_id: UUID, filing: Filing) -> CaseView:
    """Correct which patient or lesion a case belongs to. The audit trail keeps where it was."""
    return refile_case(clinic, actor, case_id=case_id, filing=filing)
