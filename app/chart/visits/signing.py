"""Finishing a visit: the plans that need no thought, its note, and its signature."""

from uuid import UUID

from sqlalchemy import delete

from app.access.accounts.actor import Actor
from app.chart.care.plans import add_plan
from app.chart.models import PhoneLink, Signature
from app.chart.pending_visits import mark_pending
from app.chart.schemas.care import NewPlan
from app.chart.schemas.visits import Discharge, Signing, VisitNote, VisitStatus, VisitView
from app.chart.terms import Action
from app.chart.visits.access import changing_visit, lock_visit
from app.chart.visits.contents import Contents
from app.chart.visits.reading import audit_visit, read_visit, visit_view
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Forbidden
from app.platform.outbox.events import Event, publish
from app.platform.outbox.models import EventType


def discharge_benign(clinic: Clinic, actor: Actor, *, visit_id: UUID, seen: Discharge) -> list[UUID]:
    """Of the cases named, those that stand as likely benign under the lock. Gives their ids."""
    with changing_visit(clinic, actor, visit_id) as (change, visit):
        contents = Contents.load(change.session, visit, change.before.values())
        now_benign = visit_view(change.session, actor, contents).dischargeable_ids
        case_ids = [case_id for case_id in now_benign if case_id in seen.case_ids]
        for state in map(change.state_of, case_ids):
            add_plan(change, state, NewPlan(action=Action.DISCHARGE))
            change.note(state.case, "case.plan_recorded", visit_id=str(visit_id))
        change.save()
        return case_ids


def write_note(clinic: Clinic, actor: Actor, *, visit_id: UUID, new: VisitNote) -> None:
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id)
        if visit.note != new.note:
            visit.note = new.note
            mark_pending(session, [visit_id])
            audit_visit(session, actor, "visit.note_written", visit.patient.main.id, visit_id)


def sign_visit(clinic: Clinic, actor: Actor, *, visit_id: UUID, signing: Signing) -> VisitView:
    """Signing what is signed already changes nothing, so a retry is safe."""
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id)
        contents = Contents.load(session, visit)
        if not contents.was_seen(signing.version, but_for_the_note=signing.note is not None):
            message = "This visit has changed since you read it. Read it again, then sign."
            raise Conflict(message, code="visit_changed")
        if signing.note is not None:
            visit.note = signing.note
        if contents.status is not VisitStatus.SIGNED:
            _check_finished(contents, visit_view(session, actor, contents), signing)
            signature = Signature(
                visit_id=visit_id,
                number=len(contents.signatures) + 1,
                author_id=actor.id,
                version=contents.version,
                note=visit.note,
            )
            session.add(signature)
            visit.pending_at = None
            session.execute(delete(PhoneLink).filter_by(visit_id=visit_id))
            details = {"number": str(signature.number), "accepted_gaps": str(signing.accept_gaps).lower()}
            audit_visit(session, actor, "visit.signed", visit.patient.main.id, visit_id, **details)
            publish(
                session, [Event(EventType.VISIT_SIGNED, {"visit_id": visit_id, "signature_id": signature.id})]
            )
    return read_visit(clinic, actor, visit_id=visit_id)


def _check_finished(contents: Contents, seen: VisitView, signing: Signing) -> None:
    if len(seen.cases) < len(contents.states):
        raise Forbidden("Someone else has added to this visit. Only someone who can see all of it can sign.")
    if seen.tray:
        raise Conflict("Place or remove every photo before you sign.", code="photos_not_placed")
    if not (seen.cases or contents.visit.note or seen.signatures):
        raise Conflict("This visit is empty. Add a lesion or a note before you sign.", code="visit_empty")
    if seen.gaps and not signing.accept_gaps:
        numbers = {case.id: case.lesion.number for case in seen.cases}
        listed = " ".join(f"Lesion {numbers[gap.case_id]}: {gap.message}" for gap in seen.gaps)
        raise Conflict(f"{listed} Finish this, or choose to sign with it left open.", code="visit_has_gaps")
