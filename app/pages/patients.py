"""Finding a patient, their lesions, and one lesion over time."""

from uuid import UUID

from fastapi import Request, Response

from app.chart.cases.filing import refile_case
from app.chart.models import search_key
from app.chart.patients import records
from app.chart.patients import search as patient_search
from app.chart.schemas.entries import Filing, PatientIdentity
from app.chart.schemas.patients import PatientSearch
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.storage.paging import Paging

router = page_router()
_MOST_NAMESAKES = 5


@router.get("/patients")
def patient_list(request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields) -> Response:
    page = records.list_patients(clinic, actor, paging=query.parse(Paging))
    return render(request, "patients/list.html", page=page)


@router.post("/patients/search")
def search_patients(
    request: Request, clinic: ThisClinic, actor: SearchingClinician, form: FormFields
) -> Response:
    if not form.text("text").strip():
        return render(
            request, "patients/recent.html", page=records.list_patients(clinic, actor, paging=Paging())
        )
    matches = patient_search.search_patients(clinic, actor, search=form.parse(PatientSearch))
    return render(request, "patients/matches.html", matches=matches)


@router.post("/patients/known")
def known_patient(
    request: Request, clinic: ThisClinic, actor: SearchingClinician, form: FormFields
) -> Response:
    """For a form in which an identifier is being typed: that patient's lesions, or who may be meant."""
    identifier, issuer = form.text("patient.identifier").strip(), form.text("patient.issuer").strip() or None
    if not identifier:
        return Response()
    named = form.parse(PatientIdentity, identifier=identifier, issuer=issuer)
    patient, namesakes = None, []
    if patient_id := records.known_patient_id(clinic, actor, named=named):
        patient = records.read_patient(clinic, actor, patient_id=patient_id)
    else:
        search = PatientSearch(identifier=identifier, limit=_MOST_NAMESAKES)
        matches = patient_search.search_patients(clinic, actor, search=search).items
        namesakes = [each for each in matches if search_key(each.identifier) == search_key(identifier)]
    return render(
        request, "patients/known.html", patient=patient, namesakes=namesakes, moving=form.text("moving")
    )


@router.get("/patients/{patient_id}")
def patient_page(request: Request, clinic: ThisClinic, actor: Clinician, patient_id: UUID) -> Response:
    patient = records.read_patient(clinic, actor, patient_id=patient_id)
    duplicates = patient_search.find_duplicates(clinic, actor, patient_id=patient_id)
    return render(request, "patients/patient.html", patient=patient, duplicates=duplicates)


@router.get("/lesions/{lesion_id}")
def lesion_page(request: Request, clinic: ThisClinic, actor: Clinician, lesion_id: UUID) -> Response:
    return render(
        request, "patients/lesion.html", lesion=records.read_lesion(clinic, actor, lesion_id=lesion_id)
    )


@router.post("/cases/{case_id}/filing")
def move_case(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    described = {name: form.text(name).strip() or None for name in ("side", "label")}
    parted = {"lesion_id": None, "new_lesion": True} if form.text("lesion_id") == "new" else {}
    filing = form.parse(Filing, **described, **parted)
    refile_case(clinic, actor, case_id=case_id, filing=filing, in_person=True)
    return redirect(request, f"/cases/{case_id}", flash="Saved. Check that the case's age and sex still fit.")
