from typing import Annotated
from uuid import UUID

from fastapi import File, Form, Query, Request, Response, UploadFile

from app.api.cases import JpegResponse
from app.chart.body_map.sheets import REGIONS
from app.chart.schemas.cases import CaseView
from app.chart.schemas.visits import (
    BodyRegion,
    Discharge,
    IssuedPhoneLink,
    LesionLabel,
    Move,
    Placement,
    Signing,
    TrayPhotoView,
    VisitFilter,
    VisitNote,
    VisitPatient,
    VisitSummary,
    VisitView,
)
from app.chart.visits import corrections, opening, phone, placing, reading, signing, tray
from app.http.body_limit import TAKES_IMAGE
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician
from app.http.routing import api_router
from app.http.urls import PHONE_PATH, public_url
from app.platform.storage.paging import Page
from ml.vocabulary import Site

router = api_router("Visits")


@router.post("/visits")
def open_visit(clinic: ThisClinic, actor: Clinician, whose: VisitPatient) -> VisitView:
    """Open a visit, or return to the patient's unsigned one of the last 12 hours."""
    return opening.open_visit(clinic, actor, whose=whose)


@router.get("/visits")
def list_visits(
    clinic: ThisClinic, actor: Clinician, where: Annotated[VisitFilter, Query()]
) -> Page[VisitSummary]:
    """Newest first. With `unfinished`, a page may be short although another follows."""
    return reading.list_visits(clinic, actor, where=where)


@router.get("/visits/{visit_id}")
def read_visit(clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> VisitView:
    """Its lesions, worst first, the photos that wait for a place, and what is left to do."""
    return reading.read_visit(clinic, actor, visit_id=visit_id)


@router.delete("/visits/{visit_id}", status_code=204)
def discard_visit(clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> None:
    """Discard an empty visit that was never signed."""
    opening.discard_visit(clinic, actor, visit_id=visit_id)


@router.put("/visits/{visit_id}/patient")
def move_visit(clinic: ThisClinic, actor: Clinician, visit_id: UUID, whose: VisitPatient) -> VisitView:
    """Move a visit that was opened for the wrong patient, with its photos, cases and pins."""
    return opening.move_visit(clinic, actor, visit_id=visit_id, whose=whose)


@router.post("/visits/{visit_id}/photos", status_code=201, dependencies=[TAKES_IMAGE])
async def add_visit_photo(
    clinic: ThisClinic,
    actor: Clinician,
    visit_id: UUID,
    image: Annotated[UploadFile, File(description="A dermoscopic image, an overview or a close-up.")],
    patient_id: Annotated[
        UUID | None, Form(description="Refused if the visit is not this patient's.")
    ] = None,
    amend: Annotated[bool, Form(description="Needed once the visit has been signed.")] = False,
) -> TrayPhotoView:
    """Store, check and assess a photo. It waits in the tray until it is placed. A retry is safe."""
    return await clinic.gate.run(
        lambda: tray.add_photo(
            clinic, actor, visit_id=visit_id, image=image.file.read(), patient_id=patient_id, amend=amend
        )
    )


@router.get("/visits/{visit_id}/photos/{photo_id}", response_class=JpegResponse)
def read_visit_photo(
    clinic: ThisClinic,
    actor: Clinician,
    visit_id: UUID,
    photo_id: UUID,
    max_side: Annotated[int | None, Query(ge=16, le=16384, description="Shrink to this many pixels.")] = None,
) -> Response:
    """A photo in the tray, upright and without metadata."""
    return JpegResponse(
        tray.read_tray_image(clinic, actor, visit_id=visit_id, photo_id=photo_id, max_side=max_side)
    )


@router.delete("/visits/{visit_id}/photos/{photo_id}", status_code=204)
def remove_visit_photo(clinic: ThisClinic, actor: Clinician, visit_id: UUID, photo_id: UUID) -> None:
    """Take a photo out of the tray. It can be restored."""
    tray.remove_photo(clinic, actor, visit_id=visit_id, photo_id=photo_id)


@router.post("/visits/{visit_id}/photos/{photo_id}/restore", status_code=204)
def restore_visit_photo(clinic: ThisClinic, actor: Clinician, visit_id: UUID, photo_id: UUID) -> None:
    """Put a removed photo back in the tray."""
    tray.restore_photo(clinic, actor, visit_id=visit_id, photo_id=photo_id)


@router.post("/visits/{visit_id}/photos/{photo_id}/place")
async def place_visit_photo(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, photo_id: UUID, to: Placement
) -> CaseView:
    """A pin or region makes a new lesion, and an earlier lesion gets a follow-up.

    A lesion that is in this visit already gets a further view, an overview or a close-up.
    """
    return await clinic.gate.run(
        lambda: placing.place_photo(clinic, actor, visit_id=visit_id, photo_id=photo_id, to=to)
    )


@router.put("/visits/{visit_id}/cases/{case_id}/place")
async def move_visit_lesion(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, case_id: UUID, to: Move
) -> CaseView:
    """Move a lesion's pin, or make its case a follow-up of another lesion. A new site is assessed again."""
    return await clinic.gate.run(
        lambda: corrections.move_lesion(clinic, actor, visit_id=visit_id, case_id=case_id, to=to)
    )


@router.put("/visits/{visit_id}/cases/{case_id}/label")
def label_visit_lesion(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, case_id: UUID, new: LesionLabel
) -> CaseView:
    """Name the lesion in your own words."""
    return corrections.label_lesion(clinic, actor, visit_id=visit_id, case_id=case_id, new=new)


@router.post("/visits/{visit_id}/cases/{case_id}/images/{image_id}/take-back")
async def take_back_visit_photo(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, case_id: UUID, image_id: UUID
) -> TrayPhotoView:
    """Withdraw a photo from its case, and return it to the tray."""
    return await clinic.gate.run(
        lambda: corrections.take_back_photo(
            clinic, actor, visit_id=visit_id, case_id=case_id, image_id=image_id
        )
    )


@router.post("/visits/{visit_id}/discharge")
def discharge_likely_benign(
    clinic: ThisClinic, actor: Clinician, visit_id: UUID, seen: Discharge
) -> VisitView:
    """Record a discharge for each of these cases that is still among the `dischargeable_ids`."""
    signing.discharge_benign(clinic, actor, visit_id=visit_id, seen=seen)
    return reading.read_visit(clinic, actor, visit_id=visit_id)


@router.put("/visits/{visit_id}/note", status_code=204)
def write_visit_note(clinic: ThisClinic, actor: Clinician, visit_id: UUID, new: VisitNote) -> None:
    """Replace the note on the visit as a whole."""
    signing.write_note(clinic, actor, visit_id=visit_id, new=new)


@router.post("/visits/{visit_id}/signatures")
def sign_visit(clinic: ThisClinic, actor: Clinician, visit_id: UUID, new: Signing) -> VisitView:
    """Sign the version that you read. Any later change makes the visit `changed` until it is signed again."""
    return signing.sign_visit(clinic, actor, visit_id=visit_id, signing=new)


@router.post("/visits/{visit_id}/phone-link", status_code=201)
def issue_phone_link(
    request: Request, clinic: ThisClinic, actor: Clinician, visit_id: UUID
) -> IssuedPhoneLink:
    """An address at which a phone can add photos to this visit for 15 minutes. It ends your earlier one."""
    return phone.issue_link(clinic, actor, visit_id=visit_id, page_url=public_url(request, PHONE_PATH))


@router.delete("/visits/{visit_id}/phone-link", status_code=204)
def end_phone_link(clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> None:
    """End the visit's link at once."""
    phone.end_link(clinic, actor, visit_id=visit_id)


@router.get("/body-map/regions")
def list_body_regions(actor: Clinician) -> list[BodyRegion]:
    """The names that `region` takes, with the site and side that each sets."""
    return [
        BodyRegion(name=name, view=sheet.view, site=region.site, side=region.side)
        for name, (sheet, _, region) in sorted(REGIONS.items())
        if isinstance(region.site, Site)
    ]
