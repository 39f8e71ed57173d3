from typing import Annotated
from uuid import UUID

from fastapi import File, Header, Query, Response, UploadFile

from app.cases import intake, reading
from app.cases.schemas import CaseFilter, CaseSearch, CaseView, NewCase
from app.errors import TooLarge
from app.http.body_limit import TAKES_IMAGE
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import API_PREFIX, api_router
from app.schemas import Label
from app.storage.paging import Page
from ml.presentation import Presentation

router = api_router("Cases")
ImageFile = Annotated[UploadFile, File(description="The dermoscopic image.")]
_MAX_CASE_BYTES = 2**20


class JpegResponse(Response):
    media_type = "image/jpeg"


@router.post("/cases", status_code=201, dependencies=[TAKES_IMAGE])
async def create_case(
    clinic: ThisClinic,
    actor: Clinician,
    response: Response,
    image: ImageFile,
    case: Annotated[UploadFile | str, File(description="JSON, as a text field or a file.")] = "",
    idempotency_key: Annotated[
        Label | None, Header(description="Any unique text. Sending it again gives the same case.")
    ] = None,
) -> CaseView:
    """Assess an image and store it as a case. An uncertain case joins the queue."""
    text = case if isinstance(case, str) else await case.read(_MAX_CASE_BYTES + 1)
    if len(text) > _MAX_CASE_BYTES:
        raise TooLarge("The case is larger than 1 MB.", field="case")
    new = NewCase.from_json(text)
    created = await clinic.gate.run(
        lambda: intake.create_case(
            clinic, actor, image=image.file.read(), new=new, idempotency_key=idempotency_key
        )
    )
    response.headers["Location"] = f"{API_PREFIX}/cases/{created.id}"
    return created


@router.get("/cases")
def list_cases(clinic: ThisClinic, actor: Clinician, where: Annotated[CaseFilter, Query()]) -> Page[CaseView]:
    return reading.list_cases(clinic, actor, where=where)


@router.post("/cases/search")
def search_cases(clinic: ThisClinic, actor: SearchingClinician, where: CaseSearch) -> Page[CaseView]:
    """The list of cases, filtered also by the patient's identifier, which must stay out of addresses."""
    return reading.list_cases(clinic, actor, where=where)


@router.get("/cases/{case_id}")
def read_case(clinic: ThisClinic, actor: Clinician, case_id: UUID) -> CaseView:
    return reading.read_case(clinic, actor, case_id=case_id)


@router.get("/cases/{case_id}/image", response_class=JpegResponse)
def read_image(
    clinic: ThisClinic,
    actor: Clinician,
    case_id: UUID,
    image_id: Annotated[UUID | None, Query(description="By default, the image last assessed.")] = None,
    max_side: Annotated[int | None, Query(ge=16, le=16384, description="Shrink to this many pixels.")] = None,
) -> Response:
    """The image, upright and without metadata."""
    return JpegResponse(
        reading.read_image(clinic, actor, case_id=case_id, image_id=image_id, max_side=max_side)
    )


@router.post("/cases/{case_id}/retake", dependencies=[TAKES_IMAGE])
async def retake_image(clinic: ThisClinic, actor: Clinician, case_id: UUID, image: ImageFile) -> CaseView:
    """Assess a new photo with the findings already entered."""
    return await clinic.gate.run(
        lambda: intake.retake_image(clinic, actor, case_id=case_id, image=image.file.read())
    )


@router.post("/cases/{case_id}/assessments", status_code=201)
async def reassess_case(
    clinic: ThisClinic, actor: Clinician, case_id: UUID, presentation: Presentation
) -> CaseView:
    """Assess the same image again. A part that is left out keeps its value; one that is sent replaces it."""
    return await clinic.gate.run(
        lambda: intake.reassess_case(clinic, actor, case_id=case_id, presentation=presentation)
    )
