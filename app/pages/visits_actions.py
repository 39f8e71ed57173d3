"""What the visit's screen does. Each answers with nothing, and the screen then draws itself again."""

from uuid import UUID

import segno
from fastapi import Request, Response

from app.chart.care.plans import record_plan
from app.chart.cases.corrections import correct_history, reassess_case
from app.chart.details import Consent, History, LesionHistory
from app.chart.patients.corrections import correct_patient
from app.chart.reading import read_case
from app.chart.schemas.care import NewPlan
from app.chart.schemas.patients import PatientCorrection
from app.chart.schemas.visits import Discharge, LesionLabel, Move, Placement, Signing, VisitNote
from app.chart.visits import corrections, phone, placing, signing, tray
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician
from app.http.routing import page_router
from app.http.urls import PHONE_PATH, public_url
from app.pages.web.forms import FormFields
from app.pages.web.responses import render
from app.platform.errors import Conflict
from ml.schemas.presentation import Concern, LesionExam, Presentation

router = page_router()


class _Details(LesionHistory, LesionLabel):
    assessment_id: UUID
    lesion: LesionExam = LesionExam()
    concern: Concern = Concern()


@router.post("/visits/{visit_id}/photos/{photo_id}/place", status_code=204)
async def place_photo(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, photo_id: UUID, form: FormFields
) -> None:
    to = form.parse(Placement)
    await clinic.gate.run(
        lambda: placing.place_photo(clinic, actor, visit_id=visit_id, photo_id=photo_id, to=to)
    )


@router.post("/visits/{visit_id}/photos/{photo_id}/remove", status_code=204)
def remove_photo(clinic: ThisClinic, actor: Clinician, visit_id: UUID, photo_id: UUID) -> None:
    tray.remove_photo(clinic, actor, visit_id=visit_id, photo_id=photo_id)


@router.post("/visits/{visit_id}/photos/{photo_id}/restore", status_code=204)
def restore_photo(clinic: ThisClinic, actor: Clinician, visit_id: UUID, photo_id: UUID) -> None:
    tray.restore_photo(clinic, actor, visit_id=visit_id, photo_id=photo_id)


@router.post("/visits/{visit_id}/cases/{case_id}/move", status_code=204)
async def move_lesion(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, case_id: UUID, form: FormFields
) -> None:
    to = form.parse(Move)
    await clinic.gate.run(
        lambda: corrections.move_lesion(clinic, actor, visit_id=visit_id, case_id=case_id, to=to)
    )


@router.post("/visits/{visit_id}/cases/{case_id}/images/{image_id}/take-back", status_code=204)
async def take_back_photo(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, case_id: UUID, image_id: UUID
) -> None:
    await clinic.gate.run(
        lambda: corrections.take_back_photo(
            clinic, actor, visit_id=visit_id, case_id=case_id, image_id=image_id
        )
    )


@router.post("/visits/{visit_id}/cases/{case_id}/details", status_code=204)
async def save_details(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, case_id: UUID, form: FormFields
) -> None:
    """Only the parts that differ are saved, so a new label leaves the assessment and its plan alone."""
    new = form.parse(_Details)

    def save() -> None:
        case = read_case(clinic, actor, case_id=case_id)
        exam = case.entered.lesion.model_copy(update={"size_mm": new.lesion.size_mm})
        if (exam, new.concern) != (case.entered.lesion, case.concern):
            changed = Presentation(lesion=exam, concern=new.concern)
            reassess_case(
                clinic, actor, case_id=case_id, presentation=changed, assessment_id=new.assessment_id
            )
        if (new.duration, new.symptoms) != (case.lesion.duration, case.lesion.symptoms):
            history = LesionHistory(duration=new.duration, symptoms=new.symptoms)
            correct_history(clinic, actor, case_id=case_id, history=history)
        if new.label != case.lesion.label:
            corrections.label_lesion(clinic, actor, visit_id=visit_id, case_id=case_id, new=new)

    await clinic.gate.run(save)


@router.post("/visits/cases/{case_id}/plan", status_code=204)
def set_plan(clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields) -> None:
    record_plan(clinic, actor, case_id=case_id, new=form.parse(NewPlan))


@router.post("/visits/patients/{patient_id}/history", status_code=204)
def save_history(clinic: ThisClinic, actor: Clinician, patient_id: UUID, form: FormFields) -> None:
    asked = ("fitzpatrick", *History.model_fields, *Consent.model_fields)
    cleared = {name: None for name in asked if not form.text(name)}
    correct_patient(clinic, actor, patient_id=patient_id, new=form.parse(PatientCorrection, **cleared))


@router.post("/visits/{visit_id}/discharge", status_code=204)
def discharge_benign(clinic: ThisClinic, actor: Clinician, visit_id: UUID, form: FormFields) -> None:
    seen = form.parse(Discharge)
    done = signing.discharge_benign(clinic, actor, visit_id=visit_id, seen=seen)
    if left := len(set(seen.case_ids) - set(done)):
        raise Conflict(f"{len(done)} discharged. {left} had changed meanwhile, and stayed as before.")


@router.post("/visits/{visit_id}/note", status_code=204)
def write_note(clinic: ThisClinic, actor: Clinician, visit_id: UUID, form: FormFields) -> None:
    signing.write_note(clinic, actor, visit_id=visit_id, new=form.parse(VisitNote))


@router.post("/visits/{visit_id}/sign", status_code=204)
def sign_visit(clinic: ThisClinic, actor: Clinician, visit_id: UUID, form: FormFields) -> None:
    signing.sign_visit(clinic, actor, visit_id=visit_id, signing=form.parse(Signing, note=form.text("note")))


@router.post("/visits/{visit_id}/phone")
def show_phone_link(request: Request, clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> Response:
    url = public_url(request, PHONE_PATH)
    link = (
        phone.issue_link(clinic, actor, visit_id=visit_id, page_url=url) if phone.is_reachable(url) else None
    )
    code = link and segno.make(link.url, error="m", micro=False).svg_data_uri(light="#fff")
    return render(request, "visits/phone_link.html", link=link, code=code, url=url)


@router.post("/visits/{visit_id}/phone/end", status_code=204)
def end_phone_link(clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> None:
    phone.end_link(clinic, actor, visit_id=visit_id)
