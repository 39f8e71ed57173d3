"""Opening a visit, and putting right one that was opened by mistake or for the wrong patient."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, exists
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.cases.filing import delete_if_empty, move_case, parted_lesion
from app.chart.changes import Change
from app.chart.locks import lock_lesions
from app.chart.models import Patient, PhoneLink, Signature, Visit
from app.chart.patients.corrections import register
from app.chart.patients.identity import check_consent
from app.chart.patients.records import find_patient
from app.chart.pending_visits import mark_pending
from app.chart.schemas.visits import VisitPatient, VisitView
from app.chart.visits.access import find_visit, in_visit, lock_visit, visible_visits
from app.chart.visits.contents import Contents
from app.chart.visits.reading import audit_visit, read_visit
from app.platform.clinic import Clinic
from app.platform.errors import Conflict
from app.platform.storage.tables import now

# After this, a new photo of one of its lesions is a follow-up and no longer another view.
_RESUMED_WITHIN = timedelta(hours=12)


def open_visit(clinic: Clinic, actor: Actor, *, whose: VisitPatient) -> VisitView:
    """The patient's unsigned visit of today, or else a new one."""
    with clinic.db.write() as session:
        record = _record(session, actor, whose)
        lock_lesions(session, None, [record])
        unsigned = visible_visits(actor).where(
            Visit.of(record.main),
            # Or what the clinic adds would show to the practice or narrowed key that opened the visit.
            Visit.practice_id.is_not_distinct_from(actor.practice_id),
            (Visit.author_id == actor.id) | Visit.author.has(own_cases_only=False),
            Visit.created_at > now() - _RESUMED_WITHIN,
            ~exists().where(Signature.visit_id == Visit.id),
        )
        visit = session.scalar(unsigned.order_by(Visit.created_at.desc()).limit(1))
        if visit is None:
            visit = Visit(patient=record, author_id=actor.id, practice_id=actor.practice_id, pending_at=now())
            session.add(visit)
            audit_visit(session, actor, "visit.opened", record.main.id, visit.id)
        # The phone in their hand must not add this patient's photos to the last one's visit.
        session.execute(
            delete(PhoneLink).where(PhoneLink.author_id == actor.id, PhoneLink.visit_id != visit.id)
        )
    return read_visit(clinic, actor, visit_id=visit.id)


def move_visit(clinic: Clinic, actor: Actor, *, visit_id: UUID, whose: VisitPatient) -> VisitView:
    """Its cases move whole, each to a new lesion with the same pin. The lesions' earlier cases stay."""
    with clinic.db.write() as session:
        wrong = find_visit(session, actor, visit_id).patient
        record = _record(session, actor, whose)
        change = Change(session, actor, in_visit(visit_id), [wrong, record])
        visit = find_visit(session, actor, visit_id, patient_id=wrong.id)
        if record.main is not wrong.main:
            _move(change, visit, record)
    return read_visit(clinic, actor, visit_id=visit_id)


def _move(change: Change, visit: Visit, record: Patient) -> None:
    session, wrong = change.session, visit.patient.main
    own = [
        each for each in change.cases.values() if each.visit_id == visit.id and each.lesion.patient is wrong
    ]
    if own or Contents.load(session, visit, ()).tray:
        check_consent(record.main)
    left = [case.lesion for case in own]
    for case in sorted(own, key=lambda case: case.created_at):
        change.state_of(case.id)  # refuses a caller who may not reach it
        move_case(change, case, parted_lesion(session, case.lesion, record))
        case.visit_id = visit.id
        session.flush()  # the next lesion's number follows this one's
    visit.patient = record
    change.save()
    for lesion in left:
        delete_if_empty(session, lesion)
    session.execute(delete(PhoneLink).filter_by(visit_id=visit.id))
    mark_pending(session, [visit.id])
    audit_visit(session, change.actor, "visit.moved_away", wrong.id, visit.id)
    audit_visit(session, change.actor, "visit.moved_here", record.main.id, visit.id)


def discard_visit(clinic: Clinic, actor: Actor, *, visit_id: UUID) -> None:
    """Only one that is empty and was never signed."""
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id)
        contents = Contents.load(session, visit)
        if contents.states or contents.tray or contents.signatures:
            raise Conflict(
                "Only an empty visit that was never signed can be discarded.", code="visit_not_empty"
            )
        removed = [photo.id for photo in contents.photos]
        for photo_id in removed:
            clinic.images.mark(photo_id)
        audit_visit(session, actor, "visit.discarded", visit.patient.main.id, visit.id)
        session.execute(delete(Visit).filter_by(id=visit.id))
    for photo_id in removed:
        clinic.images.settle(photo_id, keep=False)


def _record(session: Session, actor: Actor, whose: VisitPatient) -> Patient:
    if whose.patient:
        return register(session, actor, whose.patient)
    assert whose.patient_id is not None
    return find_patient(session, actor, whose.patient_id)
