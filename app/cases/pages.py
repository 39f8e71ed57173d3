"""Entering a case, reading its result, and finding it again."""

import hashlib
from base64 import b64encode
from uuid import UUID, uuid4

from fastapi import Request, Response

from app.cases import intake, reading
from app.cases.models import CaseStatus
from app.cases.photos import read_photo
from app.cases.schemas import CaseFilter, CaseSearch, NewCase
from app.errors import Invalid
from app.http.body_limit import TAKES_IMAGE
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import page_router
from app.web.forms import FormFields, QueryFields
from app.web.responses import redirect, render
from ml.photos.display import display_jpeg

router = page_router()
_PREVIEW_SIDE = 1200
_DRAWN_BY_BROWSERS = ("image/jpeg", "image/png", "image/webp")
_MOST_MATCHES = 200


@router.get("/")
def start_page(request: Request, actor: Clinician) -> Response:
    return redirect(request, "/cases")


@router.get("/cases")
def case_list(request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields) -> Response:
    where = query.parse(CaseFilter)
    page = reading.list_cases(clinic, actor, where=where)
    return render(request, "cases/list.html", page=page, where=where, statuses=CaseStatus)


@router.post("/cases/search")
def search_cases(
    request: Request, clinic: ThisClinic, actor: SearchingClinician, form: FormFields
) -> Response:
    page = reading.list_cases(clinic, actor, where=form.parse(CaseSearch, limit=_MOST_MATCHES))
    return render(request, "cases/matches.html", page=page)


@router.get("/cases/new")
def new_case_page(request: Request, clinic: ThisClinic, actor: Clinician) -> Response:
    unused = clinic.model.current().assessor.bundle.unused_fields
    return render(request, "cases/new.html", presentation=NewCase(), unused_fields=unused, submission=uuid4())


@router.post("/cases/new/photo", dependencies=[TAKES_IMAGE])
async def check_photo(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    """Say what is wrong with a photo while the patient is still in the room. Stores nothing."""

    def check() -> Response:
        data = form.file("image").file.read()
        try:
            photo = read_photo(data)
        except Invalid as error:
            return render(request, "cases/photo_check.html", unusable=error.message)
        preview = b"" if photo.media_type in _DRAWN_BY_BROWSERS else display_jpeg(data, _PREVIEW_SIDE)
        reasons = clinic.model.current().assessor.retake_reasons(photo)
        return render(request, "cases/photo_check.html", reasons=reasons, preview=b64encode(preview).decode())

    return await clinic.gate.run(check)


@router.post("/cases/new", dependencies=[TAKES_IMAGE])
async def create_case(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    new, upload = form.parse(NewCase), form.file("image")

    def create() -> UUID:
        image = upload.file.read()
        key = _key_of_submission(form.text("submission"), new, image)
        return intake.create_case(clinic, actor, image=image, new=new, idempotency_key=key).id

    return redirect(request, f"/cases/{await clinic.gate.run(create)}")


def _key_of_submission(nonce: str, new: NewCase, image: bytes) -> str:
    """The same form sent twice is one case. Once anything in it has changed, it is another."""
    digest = hashlib.sha256(f"{nonce}{new.model_dump_json()}".encode())
    digest.update(image)
    return digest.hexdigest()


@router.get("/cases/{case_id}")
def case_page(request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID) -> Response:
    return render(request, "cases/case.html", case=reading.read_case(clinic, actor, case_id=case_id))


@router.post("/cases/{case_id}/retake", dependencies=[TAKES_IMAGE])
async def retake_image(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    upload = form.file("image")
    await clinic.gate.run(
        lambda: intake.retake_image(clinic, actor, case_id=case_id, image=upload.file.read())
    )
    return redirect(request, f"/cases/{case_id}")
