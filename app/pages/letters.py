"""A visit's letters, and the admin's letterhead."""

from uuid import UUID

from fastapi import Request, Response

from app.chart import letterhead
from app.chart.letterhead import NewLetterhead
from app.http.body_limit import TAKES_IMAGE
from app.http.dependencies import ThisClinic
from app.http.downloads import pdf_letter
from app.http.permissions import Admin, Clinician
from app.http.routing import page_router
from app.http.zones import ZoneOfBrowser
from app.pages.web.forms import FormFields
from app.pages.web.responses import redirect, render

router = page_router()


@router.get("/visits/{visit_id}/letter.pdf")
async def download_letter(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, zone: ZoneOfBrowser
) -> Response:
    return await pdf_letter(clinic, actor, visit_id=visit_id, zone=zone, for_patient=False)


@router.get("/visits/{visit_id}/patient-letter.pdf")
async def download_patient_letter(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, zone: ZoneOfBrowser
) -> Response:
    return await pdf_letter(clinic, actor, visit_id=visit_id, zone=zone, for_patient=True)


@router.get("/admin/letterhead")
def letterhead_page(request: Request, clinic: ThisClinic, actor: Admin) -> Response:
    return render(request, "care/letterhead.html", letterhead=letterhead.read_letterhead(clinic))


@router.get("/admin/letterhead/logo")
def letterhead_logo(clinic: ThisClinic, actor: Admin) -> Response:
    return Response(letterhead.read_logo(clinic), media_type="image/png")


@router.post("/admin/letterhead", dependencies=[TAKES_IMAGE])
async def save_letterhead(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    new, logo = form.parse(NewLetterhead), form.optional_file("logo")
    await clinic.gate.run(
        lambda: letterhead.change_letterhead(clinic, actor, new=new, logo=logo.file.read() if logo else None)
    )
    return redirect(request, "/admin/letterhead", flash="Letters and reports now carry this letterhead.")
