"""What a new case inherits from the record of its patient and lesion."""

from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.actor import Actor
from app.cases.access import visible_cases
from app.cases.models import Case
from app.cases.progress import is_unsettled
from app.cases.schemas import CaseView, NewCase, PatientEntry
from app.clinic import Clinic
from app.errors import Invalid
from app.inference.known_facts import fill_gaps
from app.storage.tables import now


def newest_case_of_lesion(session: Session, actor: Actor, lesion_id: UUID | None, *, field: str) -> Case:
    cases = visible_cases(actor).where(Case.lesion_id == lesion_id)
    if case := session.scalar(cases.order_by(Case.created_at.desc()).limit(1)):
        return case
    raise Invalid("There is no such lesion.", code="unknown_lesion", field=field)


def note_earlier_concern(session: Session, case: Case) -> None:
    others = select(Case).where(Case.lesion_id == case.lesion.id, Case.id != case.id)
    case.follows_concern = case.lesion.cancer is not None or any(map(is_unsettled, session.scalars(others)))


def patient_today(case: CaseView) -> PatientEntry:
    age = case.patient.age
    if age is not None:  # or a child's follow-up would pass for an adult's
        age += int((now() - case.created_at).days / 365.25)
    return PatientEntry(**case.patient.model_dump(exclude={"id", "age"})).model_copy(update={"age": age})


def refuse_contradiction(field: str, entered: object, recorded: object) -> None:
    if entered and entered != recorded:
        raise Invalid("This differs from the lesion's record.", code="lesion_mismatch", field=field)


def with_known_lesion(clinic: Clinic, actor: Actor, new: NewCase) -> NewCase:
    """A follow-up inherits what is known of the patient and the site, and must not contradict the record."""
    with clinic.db.read() as session:
        known = CaseView.of(newest_case_of_lesion(session, actor, new.lesion.id, field="lesion.id"))
    refuse_contradiction("patient.identifier", new.patient.identifier, known.patient.identifier)
    refuse_contradiction("patient.issuer", new.patient.issuer, known.patient.issuer)
    refuse_contradiction("lesion.site", new.lesion.site, known.lesion.site or new.lesion.site)
    refuse_contradiction("lesion.side", new.lesion.side, known.lesion.side or new.lesion.side)
    patient = fill_gaps(new.patient, **dict(patient_today(known)))
    lesion = fill_gaps(new.lesion, site=known.lesion.site)
    return new.model_copy(update={"patient": patient, "lesion": lesion})
