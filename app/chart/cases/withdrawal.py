"""Taking a wrong photo, such as another patient's, out of a case. Run it through the gate."""

from uuid import UUID

from sqlalchemy import update

from app.access.accounts.actor import Actor
from app.chart.access import find_case, lock_as_assessed, lock_related
from app.chart.cases.intake import reassess_case
from app.chart.cases.models import Case, CaseImage, ImageKind
from app.chart.cases.same_image import note_same_image
from app.chart.changes import record_change
from app.chart.schemas.cases import CaseView
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound
from ml.schemas.presentation import Presentation


def withdraw_image(clinic: Clinic, actor: Actor, *, case_id: UUID, image_id: UUID) -> CaseView:
    """It is never shown or exported again. What was assessed, planned or feared on it stays on record."""
    with clinic.db.read() as session:
        case = find_case(session, actor, case_id)
    if image_id not in {image.id for image in case.images}:
        raise NotFound("This case has no such image.")
    assessment_id = case.latest.id
    if image_id == case.latest.image_id:
        assessment_id = reassess_case(
            clinic, actor, case_id=case_id, presentation=Presentation(), image_id=_photo_before(case)
        ).assessment_id
    with clinic.db.write() as session:
        case = lock_as_assessed(session, actor, case_id, assessment_id)
        # The one change that an image's row ever has, so it goes round the guard on rows.
        session.connection().execute(
            update(CaseImage).filter_by(id=image_id).values(kind=ImageKind.WITHDRAWN)
        )
        session.refresh(case, ["images"])
        note_same_image(session, actor, case)
        for warned in lock_related(session, Case.same_image_case_id == case.id):
            note_same_image(session, actor, warned)
            record_change(session, actor, warned, "case.related_image_withdrawn", case_id=str(case.id))
        return record_change(session, actor, case, "case.image_withdrawn", image_id=str(image_id))


def _photo_before(case: Case) -> UUID:
    for image in reversed(case.images):
        if image.kind is ImageKind.DERMOSCOPIC and image.id != case.latest.image_id:
            return image.id
    message = "This is the case's only dermoscopic photo. Retake it first, or move the case to its patient."
    raise Conflict(message, code="only_image", field="image_id")
