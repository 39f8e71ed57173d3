from typing import Annotated
from uuid import UUID

from fastapi import Query, Request, Response

from app.api.uploads import CaseUpload, FullUpload, ImageUpload, openapi_body, with_upload
from app.chart import reading
from app.chart.cases import corrections, intake
from app.chart.details import LesionHistory
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import CaseFilter, CaseSearch
from app.chart.schemas.results import ResultView
from app.http.dependencies import IdempotencyKey, ThisClinic
from app.http.large_json import TAKES_ENCODED_IMAGE
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import API_PREFIX, api_router
from app.platform.storage.paging import Page
from ml.schemas.presentation import Presentation

router = api_router("Cases")


class JpegResponse(Response):
    media_type = "image/jpeg"


@router.post(
    "/cases", status_code=201, dependencies=[TAKES_ENCODED_IMAGE], openapi_extra=openapi_body(FullUpload)
)
async def create_case(
    clinic: ThisClinic,
    actor: Clinician,
    request: Request,
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> CaseView:
    """Assess an image and store it as a case. An uncertain case joins the queue."""
    created = await with_upload(
        request,
        FullUpload,
        lambda sent: intake.create_case(
            clinic,
            actor,
            image=sent.image,
            new=sent.case,
            context_image=sent.context_image,
            idempotency_key=idempotency_key,
        ),
    )
    response.headers["Location"] = f"{API_PREFIX}/cases/{created.id}"
    return created


@router.post("/assess", dependencies=[TAKES_ENCODED_IMAGE], openapi_extra=openapi_body(CaseUpload))
async def assess_without_storing(
    clinic: ThisClinic, actor: SearchingClinician, request: Request
) -> ResultView:
    """The assessment that a case would get. Nothing is stored, so no expert sees an uncertain one."""
    return await with_upload(
        request, CaseUpload, lambda sent: intake.assess_only(clinic, actor, image=sent.image, new=sent.case)
    )


@router.get("/cases")
def list_cases(clinic: ThisClinic, actor: Clinician, where: Annotated[CaseFilter, Query()]) -> Page[CaseView]:
    """Newest first. With `changed_since` it is a feed: in order of change, and with no gaps."""
    return reading.list_cases(clinic, actor, where=where)


@router.post("/cases/search")
def search_cases(clinic: ThisClinic, actor: SearchingClinician, where: CaseSearch) -> Page[CaseView]:
    """The list of cases, filtered also by the patient's identifier, which must stay out of addresses."""
    return reading.list_cases(clinic, actor, where=where)


@router.get("/cases/{case_id}")
def read_case(clinic: ThisClinic, actor: Clinician, case_id: UUID) -> CaseView:
    """The case with its latest assessment, its referral and its history."""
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


@router.post(
    "/cases/{case_id}/retake", dependencies=[TAKES_ENCODED_IMAGE], openapi_extra=openapi_body(ImageUpload)
)
async def retake_image(clinic: ThisClinic, actor: Clinician, request: Request, case_id: UUID) -> CaseView:
    """Assess a new photo with the findings already entered."""
    return await with_upload(
        request,
        ImageUpload,
        lambda sent: corrections.retake_image(clinic, actor, case_id=case_id, image=sent.image),
    )


@router.post("/cases/{case_id}/assessments", status_code=201)
async def reassess_case(
    clinic: ThisClinic, actor: Clinician, case_id: UUID, presentation: Presentation
) -> CaseView:
    """Assess the same image again. A part that is left out keeps its value; one that is sent replaces it."""
    return await clinic.gate.run(
        lambda: corrections.reassess_case(clinic, actor, case_id=case_id, presentation=presentation)
    )


@router.put("/cases/{case_id}/lesion-history")
def correct_history(clinic: ThisClinic, actor: Clinician, case_id: UUID, history: LesionHistory) -> CaseView:
    """Replace the lesion's duration and symptoms in this case."""
    return corrections.correct_history(clinic, actor, case_id=case_id, history=history)
