"""Choosing a visit's patient, and drawing the visit. Its actions are in `visits_actions`."""

import hashlib
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from fastapi import Request, Response

from app.chart.body_map.sheets import REGIONS, SHEETS
from app.chart.patients.records import read_record
from app.chart.patients.search import search_patients
from app.chart.schemas.patients import PatientSearch
from app.chart.schemas.visits import VisitFilter, VisitPatient, VisitView
from app.chart.visits import opening, reading
from app.features.ehr.opening import VisitInEhr, visit_in_ehr
from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC, Clinician, SearchingClinician
from app.http.routing import page_router
from app.http.urls import PHONE_PATH
from app.http.zones import ZoneOfBrowser
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from ml.schemas.presentation import InputModel

router = page_router()
_MOST_CHOICES = 8
_RECALLS = {"6 weeks": 42, "3 months": 91, "6 months": 182, "1 year": 365}


class _Selection(InputModel):
    """What the user has picked on the screen. It is not stored."""

    photo: UUID | None = None
    lesion: UUID | None = None
    moving: Literal["pin", "case"] | None = None  # that lesion's pin, or its case to another lesion
    amending: bool = False


@router.get("/visits")
def visit_list(request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields) -> Response:
    where = query.parse(VisitFilter)
    page = reading.list_visits(clinic, actor, where=where)
    patient = read_record(clinic, actor, patient_id=where.patient_id) if where.patient_id else None
    return render(request, "visits/list.html", page=page, where=where, patient=patient)


@router.get("/visits/new")
def new_visit_page(request: Request, clinic: ThisClinic, actor: Clinician) -> Response:
    return render(request, "visits/new.html", visit=None)


@router.get("/visits/{visit_id}/patient")
def wrong_patient_page(request: Request, clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> Response:
    return render(request, "visits/new.html", visit=reading.read_visit(clinic, actor, visit_id=visit_id))


@router.post("/visits/patients")
def find_patients(
    request: Request, clinic: ThisClinic, actor: SearchingClinician, form: FormFields
) -> Response:
    if not form.text("text").strip():
        return Response()
    matches = search_patients(clinic, actor, search=form.parse(PatientSearch, limit=_MOST_CHOICES))
    return render(request, "visits/choices.html", matches=matches)


@router.post("/visits")
def open_visit(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    return redirect(
        request, f"/visits/{opening.open_visit(clinic, actor, whose=form.parse(VisitPatient)).id}"
    )


@router.post("/visits/{visit_id}/patient")
def move_visit(
    request: Request, clinic: ThisClinic, actor: Clinician, visit_id: UUID, form: FormFields
) -> Response:
    opening.move_visit(clinic, actor, visit_id=visit_id, whose=form.parse(VisitPatient))
    return redirect(
        request, f"/visits/{visit_id}", flash="The visit has been moved. Check its results again."
    )


@router.post("/visits/{visit_id}/discard")
def discard_visit(request: Request, clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> Response:
    opening.discard_visit(clinic, actor, visit_id=visit_id)
    return redirect(request, "/home", flash="The visit is discarded.")


@router.get("/visits/{visit_id}")
def visit_page(
    request: Request,
    clinic: ThisClinic,
    actor: Clinician,
    visit_id: UUID,
    query: QueryFields,
    zone: ZoneOfBrowser,
) -> Response:
    visit = reading.read_visit(clinic, actor, visit_id=visit_id)
    ehr = visit_in_ehr(clinic, actor, visit)
    return _draw(request, "visits/visit.html", visit, ehr, query.parse(_Selection), datetime.now(zone))


@router.get("/visits/{visit_id}/screen")
def visit_screen(
    request: Request,
    clinic: ThisClinic,
    actor: Clinician,
    visit_id: UUID,
    query: QueryFields,
    zone: ZoneOfBrowser,
) -> Response:
    """Polled. While the screen would be as it is, nothing is sent and so nothing is audited."""
    visit, selection = reading.unaudited_visit(clinic, actor, visit_id=visit_id), query.parse(_Selection)
    ehr = visit_in_ehr(clinic, actor, visit)
    if query.text("revision") == _revision(visit, ehr):
        return Response(status_code=204)
    return _draw(
        request,
        "visits/screen.html",
        reading.audited(clinic, actor, visit),
        ehr,
        selection,
        datetime.now(zone),
    )


@router.get(PHONE_PATH, dependencies=[PUBLIC])
def phone_page(request: Request) -> Response:
    """The same for everyone: its script finds the token after the # in the address."""
    return render(request, "visits/phone.html")


def _draw(
    request: Request, template: str, visit: VisitView, ehr: VisitInEhr, selection: _Selection, now: datetime
) -> Response:
    chosen = (photo for photo in visit.tray if photo.id == selection.photo)
    # An overview waits for its lesion, so the photos that make lesions come first.
    first = min(visit.tray, key=lambda photo: photo.check == "retake", default=None)
    case = next((case for case in visit.cases if case.lesion.id == selection.lesion), None)
    return render(
        request,
        template,
        visit=visit,
        ehr=ehr,
        revision=_revision(visit, ehr),
        photo=next(chosen, first),
        open_case=case,
        earlier=next((lesion for lesion in visit.other_lesions if lesion.id == selection.lesion), None),
        moving=selection.moving if case else None,
        takes_photos=selection.amending or not visit.signatures,
        recalls={name: now.date() + timedelta(days=days) for name, days in _RECALLS.items()},
        today=now.date(),
        SHEETS=SHEETS,
        REGIONS=REGIONS,
    )


def _revision(visit: VisitView, ehr: VisitInEhr) -> str:
    return hashlib.sha256(f"{visit.model_dump_json()}{ehr}".encode()).hexdigest()[:16]
