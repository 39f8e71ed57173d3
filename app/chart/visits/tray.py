"""A visit's photos before they are placed. Each is stored and assessed at once, and none is a case yet."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.ehr.context import refuse_if_moved_on
from app.chart.cases.intake import assess_new
from app.chart.cases.photos import storing_image
from app.chart.models import Case, CaseImage, Lesion, TrayPhoto, Visit
from app.chart.patients.identity import Scrutiny, check_consent
from app.chart.pending_visits import mark_pending
from app.chart.schemas.entries import NewCase, PatientEntry
from app.chart.schemas.visits import MOST_PHOTOS, TrayPhotoView
from app.chart.shown_images import shown_jpeg
from app.chart.terms import ImageKind
from app.chart.visits.access import find_visit, lock_visit
from app.chart.visits.contents import Contents
from app.chart.visits.reading import audit_visit, photo_view
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound
from app.platform.storage.tables import now
from ml.schemas.assessment import Outcome

FILED_AFTER = timedelta(hours=6)


def add_photo(
    clinic: Clinic,
    actor: Actor,
    *,
    visit_id: UUID,
    image: bytes,
    patient_id: UUID | None = None,
    amend: bool = False,
    source: str = "upload",
    leaving: UUID | None = None,
) -> TrayPhotoView:
    """Every photo enters a visit here. The same file again gives the same photo. Run it through the gate.

    A signed visit takes one only with `amend`, or a forgotten tab would take the next patient's photos.
    `leaving` is a case's image of this file that is about to be withdrawn.
    """
    with clinic.db.read() as session:
        visit = find_visit(session, actor, visit_id, patient_id=patient_id)
        _check_room(Contents.load(session, visit, ()), amend=amend)
        patient_id, new = visit.patient_id, NewCase(patient=entry_for(visit))
    with storing_image(clinic, image, ImageKind.DERMOSCOPIC) as (decoded, when_stored):
        result, stored = (
            assess_new(clinic, actor, new, [decoded], scrutiny=Scrutiny.BIRTH_DATE).result,
            when_stored(),
        )
        with clinic.db.write() as session:
            visit = lock_visit(session, actor, visit_id, patient_id=patient_id)
            if not leaving:
                refuse_if_moved_on(session, visit_id)
            _check_room(contents := Contents.load(session, visit, ()), amend=amend)
            _refuse_if_placed(session, visit, stored.sha256, but=leaving)
            photo = next((each for each in contents.photos if each.sha256 == stored.sha256), None)
            if photo is None:
                photo = TrayPhoto(
                    id=stored.id, visit_id=visit_id, author_id=actor.id, sha256=stored.sha256, result=result
                )
                session.add(photo)
            _put_in_tray(session, actor, visit, photo, "visit.photo_added", source=source)
            shown = photo_view(session, actor, visit, photo)
    if shown.id != stored.id:
        clinic.images.settle(stored.id, keep=False)
    return shown


def remove_photo(clinic: Clinic, actor: Actor, *, visit_id: UUID, photo_id: UUID) -> None:
    """It is kept, so that it can be put back."""
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id)
        photo = find_photo(session, visit, photo_id)
        photo.removed_at, photo.file_at = now(), None
        details = {"photo_id": str(photo_id)}
        audit_visit(session, actor, "visit.photo_removed", visit.patient.main.id, visit_id, **details)


def restore_photo(clinic: Clinic, actor: Actor, *, visit_id: UUID, photo_id: UUID) -> None:
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id)
        photo = find_photo(session, visit, photo_id, removed=True)
        _put_in_tray(session, actor, visit, photo, "visit.photo_restored")


def read_tray_image(
    clinic: Clinic, actor: Actor, *, visit_id: UUID, photo_id: UUID, max_side: int | None = None
) -> bytes:
    """A JPEG without metadata."""
    with clinic.db.write() as session:
        visit = find_visit(session, actor, visit_id)
        details = {"photo_id": str(find_photo(session, visit, photo_id).id)}
        audit_visit(session, actor, "visit.photo_viewed", visit.patient.main.id, visit_id, **details)
    return shown_jpeg(clinic.images, photo_id, max_side)


def find_photo(session: Session, visit: Visit, photo_id: UUID, *, removed: bool = False) -> TrayPhoto:
    photo = session.scalar(select(TrayPhoto).filter_by(id=photo_id, visit_id=visit.id))
    if photo is None or bool(photo.removed_at) != removed:
        raise not_in_tray()
    return photo


def not_in_tray() -> NotFound:
    return NotFound("This photo is not waiting in this visit. It may just have been placed or removed.")


def entry_for(visit: Visit) -> PatientEntry:
    return PatientEntry(identifier=visit.patient.identifier, issuer=visit.patient.issuer or None)


def _put_in_tray(
    session: Session, actor: Actor, visit: Visit, photo: TrayPhoto, action: str, **details: str
) -> None:
    worrying = photo.result.outcome in (Outcome.SUSPICIOUS, Outcome.UNCERTAIN)
    photo.removed_at, photo.file_at = None, now() + FILED_AFTER if worrying else None
    mark_pending(session, [visit.id])
    audit_visit(session, actor, action, visit.patient.main.id, visit.id, photo_id=str(photo.id), **details)


def _check_room(contents: Contents, *, amend: bool) -> None:
    check_consent(contents.visit.patient.main)
    if contents.signatures and not amend:
        message = "This visit has been signed. Amend it if the photo belongs here, or start a new visit."
        raise Conflict(message, code="visit_signed")
    if len(contents.photos) >= MOST_PHOTOS:
        message = f"A visit holds at most {MOST_PHOTOS} photos that are removed or not yet placed."
        raise Conflict(message, code="tray_full")


def _refuse_if_placed(session: Session, visit: Visit, sha256: str, *, but: UUID | None) -> None:
    same = select(Lesion.number).join(Case).join(CaseImage, CaseImage.case_id == Case.id)
    same = same.where(Case.visit_id == visit.id, CaseImage.sha256 == sha256, CaseImage.withdrawn_at.is_(None))
    if number := session.scalar(same.where(CaseImage.id != but).limit(1)):
        raise Conflict(f"This photo is in the visit already, as lesion {number}.", code="already_placed")
