from typing import Annotated
from uuid import UUID

from fastapi import Query

from app.chart.cases.filing import refile_case
from app.chart.patients import records
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import Filing
from app.chart.schemas.patients import PatientMatches, PatientSearch, PatientSummary, PatientView, Timeline
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import api_router
from app.platform.storage.paging import Page, Paging

router = api_router("Patients")


@router.get("/patients")
def list_patients(
    clinic: ThisClinic, actor: Clinician, paging: Annotated[Paging, Query()]
) -> Page[PatientSummary]:
    """The most recently added first. A patient comes into being with their first case."""
    return records.list_patients(clinic, actor, paging=paging)


@router.post("/patients/search")
def search_patients(clinic: ThisClinic, actor: SearchingClinician, search: PatientSearch) -> PatientMatches:
    """Find patients by the beginning of their identifier."""
    return records.search_patients(clinic, actor, search=search)


@router.get("/patients/{patient_id}")
def read_patient(clinic: ThisClinic, actor: Clinician, patient_id: UUID) -> PatientView:
    """A patient's lesions, each with its cases."""
    return records.read_patient(clinic, actor, patient_id=patient_id)


@router.get("/lesions/{lesion_id}")
def read_lesion(clinic: ThisClinic, actor: Clinician, lesion_id: UUID) -> Timeline:
    """A lesion's cases over time."""
    return records.read_lesion(clinic, actor, lesion_id=lesion_id)


@router.put("/cases/{case_id}/filing")
def move_case(clinic: ThisClinic, actor: Clinician, case_id: UUID, filing: Filing) -> CaseView:
    """Correct which patient or lesion a case belongs to. The audit trail keeps where it was."""
    return refile_case(clinic, actor, case_id=case_id, filing=filing)
