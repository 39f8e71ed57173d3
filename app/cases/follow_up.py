"""What a new case inherits from the record of its patient and lesion."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.accounts.actor import Actor
from app.cases.access import lock_related, visible_cases
from app.cases.models import Case
from app.cases.progress import is_unsettled
from app.cases.schemas import CaseView, NewCase, PatientEntry
from app.clinic import Clinic
from app.errors import Invalid
from app.inference.known_facts import fill_gaps
from app.storage.tables import now
from ml.vocabulary import Site


def newest_first(session: Session, actor: Actor, *which: ColumnElement[bool]) -> Sequence[Case]:
    return session.scalars(visible_cases(actor).where(*which).order_by(Case.created_at.desc())).all()


def visits_of_lesion(session: Session, actor: Actor, lesion_id: UUID | None, *, field: str) -> Sequence[Case]:
    if visits := newest_first(session, actor, Case.lesion_id == lesion_id):
        return visits
    raise Invalid("There is no such lesion.", code="unknown_lesion", field=field)


def note_earlier_concern(session: Session, case: Case) -> None:
    others = select(Case).where(Case.lesion_id == case.lesion.id, Case.id != case.id)
    case.follows_concern = case.lesion.cancer is not None or any(map(is_unsettled, session.scalars(others)))


def warn_later_visits(session: Session, case: Case) -> list[Case]:
    """A concern, such as an expert's, can arise after a follow-up was taken. Gives the visits changed."""
    if not is_unsettled(case):
        return []
    later = lock_related(
        session, Case.lesion_id == case.lesion.id, Case.created_at > case.created_at, ~Case.follows_concern
    )
    for visit in later:
        visit.follows_concern = True
    return later


def recorded_patient(cases: Sequence[Case]) -> PatientEntry:
    """Each fact from the newest case that has it, so that one bare visit does not make a child ageless."""
    known = PatientEntry()
    for case in cases:
        known = fill_gaps(known, **dict(patient_today(CaseView.of(case))))
    return known


def recorded_site(visits: Sequence[Case]) -> Site | None:
    sites = (visit.latest.presentation.lesion.site or visit.lesion.site for visit in visits)
    return next(filter(None, sites), None)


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
        visits = visits_of_lesion(session, actor, new.lesion.id, field="lesion.id")
    known = CaseView.of(visits[0])
    refuse_contradiction("patient.identifier", new.patient.identifier, known.patient.identifier)
    refuse_contradiction("patient.issuer", new.patient.issuer, known.patient.issuer)
    refuse_contradiction("lesion.site", new.lesion.site, known.lesion.site or new.lesion.site)
    refuse_contradiction("lesion.side", new.lesion.side, known.lesion.side or new.lesion.side)
    patient = fill_gaps(new.patient, **dict(recorded_patient(visits)))
    lesion = fill_gaps(new.lesion, site=recorded_site(visits))
    return new.model_copy(update={"patient": patient, "lesion": lesion})
