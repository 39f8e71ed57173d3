"""Which lesion a case belongs to, and moving one that was filed under the wrong patient or lesion."""

from uuid import UUID

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import visible_cases
from app.chart.changes import Change
from app.chart.locks import lesions_of
from app.chart.models import Case, Lesion, Patient, search_key
from app.chart.own_systems import own_systems
from app.chart.patients.identity import add_identifiers, check_moved_case, find_or_register
from app.chart.pending_visits import mark_pending
from app.chart.registry import new_lesion, records_of
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import Filing, PatientIdentity
from app.chart.statements import update_details
from app.platform.clinic import Clinic
from app.platform.errors import Invalid

CASE_REMOVED, CASE_ADDED = "patient.case_removed", "patient.case_added"


def followed_lesion(
    session: Session, actor: Actor, lesion_id: UUID, named: PatientIdentity, *, field: str
) -> Lesion:
    """A lesion of which the actor can see a case. `named` must be its patient, or nobody."""
    seen = visible_cases(actor).where(Case.lesion_id == lesion_id).exists()
    lesion = session.scalar(select(Lesion).where(Lesion.id == lesion_id, seen))
    if lesion is None:
        raise Invalid("There is no such lesion.", code="unknown_lesion", field=field)
    if named.identifiers:
        records = records_of(session, lesion.patient) if lesion.patient else []
        keys = {search_key(each.identifier): each.issuer for each in named.identifiers}
        namesakes = [record for record in records if record.search_key in keys]
        ours = {"", *own_systems(session)}
        issuers = [{keys[record.search_key], record.issuer} for record in namesakes]
        if not any(None in pair or len(pair) == 1 or pair <= ours for pair in issuers):
            raise _differs("patient.issuer" if namesakes else "patient.identifier")
    return lesion


def refuse_contradiction(field: str, entered: object, recorded: object) -> None:
    if entered and entered != recorded:
        raise _differs(field)


def _differs(field: str) -> Invalid:
    return Invalid("This differs from the lesion's record.", code="lesion_mismatch", field=field)


def refile_case(
    clinic: Clinic, actor: Actor, *, case_id: UUID, filing: Filing, in_person: bool = False
) -> CaseView:
    """The case moves whole, with all that was said in it. The lesion's other cases stay."""
    with clinic.db.write() as session:
        record = None if filing.lesion_id else find_or_register(session, filing.patient)
        both = lesions_of([case_id], also=filing.lesion_id)
        change = Change(session, actor, both, [record] if record else [])
        if record:
            add_identifiers(session, record, filing.patient.other_identifiers)
        state = change.state_of(case_id)
        case, before = state.case, state.case.lesion
        described = before.side, before.label
        after = _destination(session, actor, before, filing, record)
        if after is before:
            if (before.side, before.label) == described:
                audit(session, actor, "case.viewed", subject_id=case.id)
                return change.view(state)
            change.note_every_case("case.lesion_described")
            return change.view(change.save()[case.id])
        if after.patient and after.patient is not before.patient and not filing.confirmed:
            check_moved_case(session, actor, after.patient, state.facts, in_person=in_person)
        move_case(change, case, after)
        moved = change.view(change.save()[case.id])
        delete_if_empty(session, before)
        return moved


def move_case(change: Change, case: Case, to: Lesion) -> None:
    """Both patients must be locked. A case that goes to another patient leaves its visit."""
    session, left = change.session, case.lesion
    case.lesion = to
    if left.patient is not to.patient:
        mark_pending(session, [case.visit_id])
        case.visit_id = None
        for owner, action in (left.patient, CASE_REMOVED), (to.patient, CASE_ADDED):
            if owner:
                audit(session, change.actor, action, subject_id=owner.id, case_id=str(case.id))
                update_details(session, owner)
    change.note(case, "case.refiled", from_lesion_id=str(left.id), to_lesion_id=str(to.id))


def parted_lesion(session: Session, own: Lesion, record: Patient | None) -> Lesion:
    """A new lesion in the same place."""
    lesion = new_lesion(session, record)
    lesion.side, lesion.label, lesion.pin = own.side, own.label, own.pin
    return lesion


def delete_if_empty(session: Session, lesion: Lesion) -> None:
    session.execute(
        delete(Lesion).where(Lesion.id == lesion.id, ~exists().where(Case.lesion_id == lesion.id))
    )


def _destination(
    session: Session, actor: Actor, own: Lesion, filing: Filing, record: Patient | None
) -> Lesion:
    if filing.lesion_id:
        lesion = followed_lesion(session, actor, filing.lesion_id, filing.patient, field="lesion_id")
        if lesion is not own:
            return lesion
    elif filing.new_lesion or (record and record.main) is not own.patient:
        lesion = parted_lesion(session, own, record)
    else:
        lesion = own
    if "side" in filing.model_fields_set and filing.side != lesion.side:
        lesion.pin = None  # which would show the other side
    for name in filing.model_fields_set & {"side", "label"}:
        setattr(lesion, name, getattr(filing, name))
    return lesion
