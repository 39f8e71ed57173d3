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
from app.chart.patients.identity import add_identifiers, find_or_register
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
        if not any(keys[record.search_key] in (None, record.issuer) for record in namesakes):
            raise _differs("patient.issuer" if namesakes else "patient.identifier")
    return lesion


def refuse_contradiction(field: str, entered: object, recorded: object) -> None:
    if entered and entered != recorded:
        raise _differs(field)


def _differs(field: str) -> Invalid:
    return Invalid("This differs from the lesion's record.", code="lesion_mismatch", field=field)


def refile_case(clinic: Clinic, actor: Actor, *, case_id: UUID, filing: Filing) -> CaseView:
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
        case.lesion = after
        if before.patient is not after.patient:
            for owner, action in (before.patient, CASE_REMOVED), (after.patient, CASE_ADDED):
                if owner:
                    audit(session, actor, action, subject_id=owner.id, case_id=str(case.id))
                    update_details(session, owner)
        moved = change.record(case, "case.refiled", from_lesion_id=str(before.id), to_lesion_id=str(after.id))
        session.execute(
            delete(Lesion).where(Lesion.id == before.id, ~exists().where(Case.lesion_id == before.id))
        )
        return moved


def _destination(
    session: Session, actor: Actor, own: Lesion, filing: Filing, record: Patient | None
) -> Lesion:
    if filing.lesion_id:
        lesion = followed_lesion(session, actor, filing.lesion_id, filing.patient, field="lesion_id")
        if lesion is not own:
            return lesion
    elif filing.new_lesion or (record and record.main) is not own.patient:
        lesion = new_lesion(session, record)
        lesion.side, lesion.label = own.side, own.label
    else:
        lesion = own
    for name in filing.model_fields_set & {"side", "label"}:
        setattr(lesion, name, getattr(filing, name))
    return lesion
