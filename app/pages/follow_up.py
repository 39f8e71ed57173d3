"""Fragments that other pages load: the baseline, two photos aligned, and similar lesions."""

from uuid import UUID

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from app.features.follow_up import photos
from app.features.follow_up.comparison import compare
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician
from app.http.routing import page_router
from app.http.similar import similar_lesions
from app.pages.web.responses import render

router = page_router()


@router.get("/lesions/{lesion_id}/baseline")
def baseline_photo(
    request: Request, clinic: ThisClinic, actor: Clinician, lesion_id: UUID, before: UUID | None = None
) -> Response:
    baseline = photos.read_baseline(clinic, actor, lesion_id=lesion_id, before=before)
    return render(request, "follow_up/baseline_photo.html", baseline=baseline, for_new_photo=not before)


@router.get("/lesions/{lesion_id}/aligned")
async def aligned_photos(
    request: Request,
    clinic: ThisClinic,
    actor: Clinician,
    lesion_id: UUID,
    first: UUID | None = None,
    second: UUID | None = None,
) -> Response:
    chosen = [image_id for image_id in (first, second) if image_id]
    try:
        choice = await run_in_threadpool(
            photos.choose_in_lesion, clinic, actor, lesion_id=lesion_id, image_ids=chosen
        )
    except photos.NothingToCompare as nothing:
        return render(request, "follow_up/aligned.html", comparison=None, reason=nothing.message)
    comparison = await clinic.gate.run(lambda: compare(clinic, choice))
    return render(request, "follow_up/aligned.html", comparison=comparison)


@router.get("/cases/{case_id}/same-lesion")
async def same_lesion_warning(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID
) -> Response:
    try:
        choice = await run_in_threadpool(photos.choose_for_case, clinic, actor, case_id=case_id)
    except photos.NothingToCompare:
        return render(request, "follow_up/warning.html", comparison=None)
    comparison = await clinic.gate.run(lambda: compare(clinic, choice))
    return render(request, "follow_up/warning.html", comparison=comparison)


@router.get("/cases/{case_id}/similar-lesions")
async def similar_lesions_card(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID
) -> Response:
    return render(
        request, "follow_up/similar_lesions.html", similar=await similar_lesions(clinic, actor, case_id)
    )
