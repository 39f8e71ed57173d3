"""Adding a patient, correcting their record, and merging two."""

from uuid import UUID

from fastapi import Request, Response

from app.chart.details import PatientDetails
from app.chart.patients import corrections, merges, records
from app.chart.patients.search import search_patients
from app.chart.schemas.entries import Identifier, NewPatient
from app.chart.schemas.patients import Merge, PatientCorrection, PatientSearch
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render

router = page_router()


@router.post("/patients")
def register_patient(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    patient = corrections.register_patient(clinic, actor, new=form.parse(NewPatient))
    return redirect(request, f"/patients/{patient.id}")


@router.get("/patients/{patient_id}/record")
def record_page(request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID) -> Response:
    patient = records.read_patient(clinic, actor, patient_id=patient_id)
    return render(request, "patients/record.html", patient=patient)


@router.post("/patients/{patient_id}/record")
def correct_patient(
    request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID, form: FormFields
) -> Response:
    cleared = {name: None for name in PatientDetails.model_fields if not form.text(name).strip()}
    corrections.correct_patient(
        clinic, actor, patient_id=patient_id, new=form.parse(PatientCorrection, **cleared)
    )
    return redirect(request, f"/patients/{patient_id}", flash="The record is saved.")


@router.post("/patients/{patient_id}/identifiers")
def add_identifier(
    request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID, form: FormFields
) -> Response:
    patient = corrections.add_identifier(clinic, actor, patient_id=patient_id, new=form.parse(Identifier))
    return render(request, "patients/identifiers.html", patient=patient)


@router.post("/patients/{patient_id}/identifiers/{record_id}/remove")
def remove_identifier(
    request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID, record_id: UUID
) -> Response:
    patient = corrections.remove_identifier(clinic, actor, patient_id=patient_id, record_id=record_id)
    return render(request, "patients/identifiers.html", patient=patient)


@router.post("/patients/merge-choices")
def search_for_duplicate(
    request: Request, clinic: ThisClinic, actor: SearchingClinician, form: FormFields
) -> Response:
    if not form.text("text").strip():
        return Response()
    patient_id = form.parse(Merge).patient_id
    matches = search_patients(clinic, actor, search=form.parse(PatientSearch, limit=10)).items
    others = [each for each in matches if each.id != patient_id]
    return render(request, "patients/merge_choices.html", patient_id=patient_id, others=others)


@router.get("/patients/{patient_id}/merge")
def merge_page(
    request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID, query: QueryFields
) -> Response:
    ids = patient_id, query.parse(Merge).patient_id
    patient, duplicate = (records.read_patient(clinic, actor, patient_id=each) for each in ids)
    if patient.id == duplicate.id:
        return redirect(request, f"/patients/{patient.id}", flash="These are one record already.")
    return render(request, "patients/merge.html", patient=patient, duplicate=duplicate)


@router.post("/patients/{patient_id}/merge")
def merge_patients(
    request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID, form: FormFields
) -> Response:
    merges.merge_patients(clinic, actor, patient_id=patient_id, duplicate_id=form.parse(Merge).patient_id)
    return redirect(request, f"/patients/{patient_id}", flash="Merged. You can undo this under Edit record.")


@router.post("/patients/{patient_id}/merges/{record_id}/undo")
def undo_merge(
    request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID, record_id: UUID
) -> Response:
    merges.undo_merge(clinic, actor, patient_id=patient_id, duplicate_id=record_id)
    return redirect(request, f"/patients/{record_id}", flash="This is a record of its own again.")
