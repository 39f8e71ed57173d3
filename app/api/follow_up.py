from typing import Annotated
from uuid import UUID

from fastapi import Query
from starlette.concurrency import run_in_threadpool

from app.features.follow_up import photos
from app.features.follow_up.comparison import compare
from app.features.follow_up.schemas import Comparison, LesionPhoto
from app.features.similar.schemas import SimilarLesions
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician
from app.http.routing import api_router
from app.http.similar import similar_lesions

router = api_router("Follow-up")


@router.get("/lesions/{lesion_id}/baseline")
def read_baseline(clinic: ThisClinic, actor: Clinician, lesion_id: UUID) -> LesionPhoto | None:
    """The photo to show while the lesion's next is taken. Null if every one has been withdrawn."""
    return photos.read_baseline(clinic, actor, lesion_id=lesion_id)


@router.get("/cases/{case_id}/comparison")
async def compare_photos(
    clinic: ThisClinic,
    actor: Clinician,
    case_id: UUID,
    image_id: Annotated[UUID | None, Query(description="Of this case. By default, the one assessed.")] = None,
    baseline_image_id: Annotated[
        UUID | None, Query(description="Of this lesion. By default, the last usable one of an earlier case.")
    ] = None,
) -> Comparison:
    """Align a photo with an earlier one, or say that they do not look like the same lesion.

    A lesion's first case has no baseline, which is a 409 with the code `nothing_to_compare`.
    """
    choice = await run_in_threadpool(
        photos.choose_for_case,
        clinic,
        actor,
        case_id=case_id,
        image_id=image_id,
        baseline_image_id=baseline_image_id,
    )
    return await clinic.gate.run(lambda: compare(clinic, choice))


@router.get("/cases/{case_id}/similar-lesions")
async def list_similar_lesions(clinic: ThisClinic, actor: Clinician, case_id: UUID) -> SimilarLesions:
    """The clinic's lesions with histology that look most like this one. Show them beside the differential.

    The model chooses them, so a verdict given after this call does not count as blind.
    """
    return await similar_lesions(clinic, actor, case_id)
