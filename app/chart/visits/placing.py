"""Giving a photo its place, which makes it a case or part of one. Run these through the gate."""

import logging
from collections.abc import Callable
from uuid import UUID

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.access import visible_cases
from app.chart.body_map.pins import Pin
from app.chart.body_map.sheets import middle_of, place_of
from app.chart.cases.corrections import add_context_image, retake_image
from app.chart.cases.filing import followed_lesion
from app.chart.cases.intake import OnStored, create_case
from app.chart.models import Case, Lesion, TrayPhoto, Visit
from app.chart.pending_visits import mark_pending
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import LesionEntry, NewCase, PatientIdentity
from app.chart.schemas.visits import MOST_LESIONS, Destination, Placement
from app.chart.terms import CaseStatus, ImageKind
from app.chart.visits.access import find_visit, moved_meanwhile
from app.chart.visits.contents import Contents
from app.chart.visits.reading import audit_visit
from app.chart.visits.tray import FILED_AFTER, entry_for, find_photo, not_in_tray
from app.platform.clinic import Clinic
from app.platform.errors import AppError, Conflict, Invalid
from app.platform.storage.objects import ObjectMissing
from app.platform.storage.tables import now
from ml.schemas.assessment import Outcome

log = logging.getLogger("lesionwise.visits")
Store = Callable[[bytes, OnStored], CaseView]


def place_photo(clinic: Clinic, actor: Actor, *, visit_id: UUID, photo_id: UUID, to: Placement) -> CaseView:
    """A pin makes a new lesion. An earlier lesion gets a follow-up, and one of this visit another photo."""
    with clinic.db.read() as session:
        visit = find_visit(session, actor, visit_id, patient_id=to.patient_id)
        find_photo(session, visit, photo_id)
        contents, patient = Contents.load(session, visit), entry_for(visit)
        pin = pin_of(session, actor, visit, to)
        state = contents.case_of(lesion_of(session, actor, visit, to.lesion_id).id) if to.lesion_id else None
    if state:
        case_id = state.case.id
        replaces = state.evidence.outcome is Outcome.RETAKE or state.evidence.photo_wanted

        def store(image: bytes, on_stored: OnStored) -> CaseView:
            if to.kind is ImageKind.DERMOSCOPIC:
                return retake_image(
                    clinic,
                    actor,
                    case_id=case_id,
                    image=image,
                    further_view=not replaces,
                    on_stored=on_stored,
                )
            return add_context_image(
                clinic, actor, case_id=case_id, image=image, kind=to.kind, on_stored=on_stored
            )

        return _take_from_tray(clinic, actor, visit_id, photo_id, store)
    if to.kind is not ImageKind.DERMOSCOPIC:
        message = "Place the lesion's dermoscopic photo first, then add this one to it."
        raise Invalid(message, code="needs_dermoscopy", field="kind")
    if len(contents.states) >= MOST_LESIONS:
        raise Conflict(
            f"A visit holds at most {MOST_LESIONS} lesions. Sign it, and open another.", code="visit_full"
        )
    lesion = LesionEntry(id=to.lesion_id)
    if pin:
        place = place_of(pin)
        lesion = LesionEntry(site=place.site, side=place.side, label=place.name)
    return _file(clinic, actor, visit_id, photo_id, NewCase(patient=patient, lesion=lesion), pin)


def file_forgotten_photos(clinic: Clinic) -> None:
    """A worrying photo that nobody has placed becomes a case with no site, and so reaches the worklists."""
    with clinic.db.read() as session:
        due = (
            select(TrayPhoto, Visit, Account)
            .join_from(TrayPhoto, Visit)
            .join(Account, Account.id == TrayPhoto.author_id)
        )
        forgotten = [
            (Actor.model_validate(author), visit.id, photo.id, NewCase(patient=entry_for(visit)))
            for photo, visit, author in session.execute(due.where(TrayPhoto.file_at <= now()))
        ]
    for actor, visit_id, photo_id, new in forgotten:
        try:
            _file(clinic, actor, visit_id, photo_id, new, None, action="visit.forgotten_photo_filed")
        except AppError as refusal:  # it stays in the tray, and on the home page
            log.warning("A photo that was never placed could not be filed: %s", refusal.code)
            with clinic.db.write() as session:
                waiting = update(TrayPhoto).filter_by(id=photo_id, removed_at=None)
                session.execute(waiting.values(file_at=now() + FILED_AFTER))


def pin_of(session: Session, actor: Actor, visit: Visit, to: Destination) -> Pin | None:
    if not to.region:
        return to.pin
    cases = visible_cases(actor).join(Lesion).where(Lesion.patient_id == visit.patient.main.id)
    return middle_of(to.region, filter(None, session.scalars(cases.with_only_columns(Lesion.pin))))


def lesion_of(session: Session, actor: Actor, visit: Visit, lesion_id: UUID) -> Lesion:
    lesion = followed_lesion(session, actor, lesion_id, PatientIdentity(), field="lesion_id")
    if lesion.patient is not visit.patient.main:
        raise Invalid("This lesion is another patient's.", code="lesion_mismatch", field="lesion_id")
    return lesion


def _file(
    clinic: Clinic,
    actor: Actor,
    visit_id: UUID,
    photo_id: UUID,
    new: NewCase,
    pin: Pin | None,
    action: str = "visit.photo_placed",
) -> CaseView:
    def store(image: bytes, on_stored: OnStored) -> CaseView:
        def join_visit(session: Session, case: Case) -> None:
            others = select(Case.id).filter_by(visit_id=visit_id, lesion_id=case.lesion.id)
            if session.scalar(others.where(Case.status != CaseStatus.WITHDRAWN).limit(1)):
                raise Conflict("This lesion has just been given a photo. Try again.", code="visit_changed")
            case.visit_id, case.lesion.pin = visit_id, pin or case.lesion.pin
            on_stored(session, case)

        case = create_case(clinic, actor, image=image, new=new, on_stored=join_visit)
        lesion = case.lesion.model_copy(update={"pin": pin or case.lesion.pin})
        return case.model_copy(update={"visit_id": visit_id, "lesion": lesion})

    return _take_from_tray(clinic, actor, visit_id, photo_id, store, action)


def _take_from_tray(
    clinic: Clinic,
    actor: Actor,
    visit_id: UUID,
    photo_id: UUID,
    store: Store,
    action: str = "visit.photo_placed",
) -> CaseView:
    """The photo leaves the tray in the transaction that stores the case's own copy."""

    def on_stored(session: Session, case: Case) -> None:
        visit = find_visit(session, actor, visit_id)
        if case.visit_id != visit_id or case.lesion.patient is not visit.patient.main:
            raise moved_meanwhile()
        session.delete(find_photo(session, visit, photo_id))
        mark_pending(session, [visit_id])
        details = {"photo_id": str(photo_id), "case_id": str(case.id)}
        audit_visit(session, actor, action, visit.patient.main.id, visit_id, **details)

    try:
        image = clinic.images.get(photo_id)
    except ObjectMissing:
        raise not_in_tray() from None
    clinic.images.mark(photo_id)  # for the sweep, should the server stop before it is deleted
    case = store(image, on_stored)
    clinic.images.settle(photo_id, keep=False)
    return case
