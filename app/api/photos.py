from typing import Annotated
from uuid import UUID

from fastapi import File, Form, Query, Response, UploadFile
from starlette.concurrency import run_in_threadpool

from app.chart.cases import corrections, heat_maps, photo_checks
from app.chart.cases.photo_checks import PhotoCheck
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import PatientIdentity
from app.chart.terms import ImageKind
from app.http.body_limit import TAKES_IMAGE
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import api_router
from app.platform.schemas import Label

router = api_router("Photos")


class PngResponse(Response):
    media_type = "image/png"


@router.post("/photo-checks", dependencies=[TAKES_IMAGE])
async def check_photo(
    clinic: ThisClinic,
    actor: SearchingClinician,
    image: Annotated[UploadFile, File(description="The dermoscopic image.")],
    identifier: Annotated[Label | None, Form(description="Of the patient it is meant for.")] = None,
    issuer: Annotated[Label | None, Form(description="Of that identifier.")] = None,
) -> PhotoCheck:
    """Say whether a photo needs retaking, or is already filed under another patient. Stores nothing."""
    patient = PatientIdentity(identifier=identifier, issuer=issuer if identifier else None)
    return await clinic.gate.run(
        lambda: photo_checks.check_photo(clinic, actor, image=image.file.read(), patient=patient)
    )


@router.post("/cases/{case_id}/context-images", status_code=201, dependencies=[TAKES_IMAGE])
async def add_context_image(
    clinic: ThisClinic,
    actor: Clinician,
    case_id: UUID,
    image: Annotated[UploadFile, File(description="A photo of where the lesion lies.")],
    close_up: Annotated[bool, Form(description="It is a close-up, and not an overview.")] = False,
) -> CaseView:
    """Store a photo with the case. It is never assessed."""
    kind = ImageKind.CLOSE_UP if close_up else ImageKind.CONTEXT
    return await clinic.gate.run(
        lambda: corrections.add_context_image(
            clinic, actor, case_id=case_id, image=image.file.read(), kind=kind
        )
    )


@router.post("/cases/{case_id}/views", status_code=201, dependencies=[TAKES_IMAGE])
async def add_view(
    clinic: ThisClinic,
    actor: Clinician,
    case_id: UUID,
    image: Annotated[UploadFile, File(description="Another dermoscopic image of the same lesion.")],
) -> CaseView:
    """Assess a further view beside the case's others. The most worrying decides."""
    return await clinic.gate.run(
        lambda: corrections.retake_image(
            clinic, actor, case_id=case_id, image=image.file.read(), further_view=True
        )
    )


@router.delete("/cases/{case_id}/images/{image_id}")
async def withdraw_image(clinic: ThisClinic, actor: Clinician, case_id: UUID, image_id: UUID) -> CaseView:
    """Withdraw a photo added by mistake, with its result. A case with none left is `withdrawn`."""
    return await clinic.gate.run(
        lambda: corrections.withdraw_image(clinic, actor, case_id=case_id, image_id=image_id)
    )


@router.get("/cases/{case_id}/heat-map", response_class=PngResponse)
async def read_heat_map(
    clinic: ThisClinic,
    actor: Clinician,
    case_id: UUID,
    image_id: Annotated[UUID | None, Query(description="By default, the image last assessed.")] = None,
) -> Response:
    """A transparent picture to lay over the image: cyan where the model finds evidence for cancer.

    The model now in use draws it. The header `Same-Model` is `false` if another made the assessment,
    and `Blank` is `true` if the map marks nothing.
    """
    found = await run_in_threadpool(
        heat_maps.find_heat_map, clinic, actor, case_id=case_id, image_id=image_id
    )
    overlay = found if found.png else await clinic.gate.run(lambda: heat_maps.draw_heat_map(clinic, found))
    facts = {"Same-Model": overlay.by_assessing_model, "Blank": await run_in_threadpool(overlay.is_blank)}
    return PngResponse(overlay.png, headers={name: str(holds).lower() for name, holds in facts.items()})
