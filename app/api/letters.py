from typing import Annotated
from uuid import UUID

from fastapi import File, Response, UploadFile

from app.chart import letterhead
from app.chart.letterhead import LetterheadView, NewLetterhead
from app.http.body_limit import TAKES_IMAGE
from app.http.dependencies import ThisClinic
from app.http.downloads import PdfResponse, pdf_letter
from app.http.permissions import Admin, Clinician
from app.http.routing import api_router
from app.http.zones import ZoneAskedFor

router = api_router("Letters")


@router.get("/visits/{visit_id}/letter.pdf", response_class=PdfResponse)
async def read_visit_letter(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, zone: ZoneAskedFor
) -> Response:
    """The body map, and each lesion's photo, conclusion and plan. It is a draft until the visit is signed."""
    return await pdf_letter(clinic, actor, visit_id=visit_id, zone=zone, for_patient=False)


@router.get("/visits/{visit_id}/patient-letter.pdf", response_class=PdfResponse)
async def read_patient_letter(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, zone: ZoneAskedFor
) -> Response:
    """The same in plain words, with what to watch for."""
    return await pdf_letter(clinic, actor, visit_id=visit_id, zone=zone, for_patient=True)


@router.get("/letterhead")
def read_letterhead(clinic: ThisClinic, actor: Admin) -> LetterheadView:
    """What heads every letter and report."""
    return letterhead.read_letterhead(clinic)


@router.put("/letterhead")
def change_letterhead(clinic: ThisClinic, actor: Admin, new: NewLetterhead) -> LetterheadView:
    """Set the clinic's name and contact details. The logo stays unless you remove it."""
    return letterhead.change_letterhead(clinic, actor, new=new)


@router.put("/letterhead/logo", dependencies=[TAKES_IMAGE])
async def change_logo(
    clinic: ThisClinic, actor: Admin, logo: Annotated[UploadFile, File(description="A PNG or JPEG.")]
) -> LetterheadView:
    """Give the letterhead a logo. It must have a name first."""

    def change() -> LetterheadView:
        now = letterhead.read_letterhead(clinic)
        new = NewLetterhead(name=now.name, contact=now.contact)
        return letterhead.change_letterhead(clinic, actor, new=new, logo=logo.file.read())

    return await clinic.gate.run(change)
