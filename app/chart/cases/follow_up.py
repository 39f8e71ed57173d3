"""What a new case inherits from the record of its patient and lesion."""

from collections.abc import Sequence
from typing import TypeVar
from uuid import UUID

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import lock_related, visible_cases
from app.chart.cases.models import Case
from app.chart.cases.progress import is_unsettled
from app.chart.patients.profile import profile_beside, profile_of_lesion, profile_of_patient
from app.chart.schemas.cases import CaseView, NewCase
from app.platform.clinic import Clinic
from app.platform.errors import Invalid
from app.platform.inference.known_facts import fill_gaps, with_dicom_facts
from ml.photos.photo import Photo
from ml.schemas.presentation import PatientProfile, Presentation
from ml.vocabulary import Site

Entry = TypeVar("Entry", bound=Presentation)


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


def recorded_site(visits: Sequence[Case]) -> Site | None:
    sites = (visit.latest.presentation.lesion.site or visit.lesion.site for visit in visits)
    return next(filter(None, sites), None)


def refuse_contradiction(field: str, entered: object, recorded: object) -> None:
    if entered and entered != recorded:
        raise Invalid("This differs from the lesion's record.", code="lesion_mismatch", field=field)


def with_record(clinic: Clinic, actor: Actor, new: NewCase, photo: Photo) -> NewCase:
    """The record fills the gaps that the clinician and a DICOM file leave."""
    if not (new.lesion.id or new.patient.identifier):
        return new
    new = new.model_copy(update={"patient": with_dicom_facts(new, photo).patient})
    if new.lesion.id:
        return _with_known_lesion(clinic, actor, new)
    if not _lacks_deciding_facts(new.patient):
        return new
    with clinic.db.look_up() as connection:
        return _with_deciding_facts(new, profile_of_patient(connection, actor, new.patient))


def with_record_of_case(clinic: Clinic, actor: Actor, case: Case, entered: Presentation) -> Presentation:
    """For assessing a case again: it may have been moved, or the patient's other cases have told more."""
    if not _lacks_deciding_facts(entered.patient):
        return entered
    with clinic.db.look_up() as connection:
        return _with_deciding_facts(entered, profile_beside(connection, actor, case))


def _lacks_deciding_facts(patient: PatientProfile) -> bool:
    """Those that can put a patient outside the model's evidence."""
    return patient.age is None or patient.fitzpatrick is None


def _with_deciding_facts(entered: Entry, known: PatientProfile) -> Entry:
    patient = fill_gaps(entered.patient, age=known.age, fitzpatrick=known.fitzpatrick)
    return entered.model_copy(update={"patient": patient})


def _with_known_lesion(clinic: Clinic, actor: Actor, new: NewCase) -> NewCase:
    """A follow-up inherits what is known of the patient and the site, and must not contradict the record."""
    with clinic.db.read() as session:
        visits = visits_of_lesion(session, actor, new.lesion.id, field="lesion.id")
        profile = profile_of_lesion(session.connection(), actor, visits[0].lesion_id)
    known = CaseView.of(visits[0])
    identifier, issuer = known.patient.identifier, known.patient.issuer
    refuse_contradiction("patient.identifier", new.patient.identifier, identifier)
    refuse_contradiction("patient.issuer", new.patient.issuer, issuer)
    refuse_contradiction("lesion.site", new.lesion.site, known.lesion.site or new.lesion.site)
    refuse_contradiction("lesion.side", new.lesion.side, known.lesion.side or new.lesion.side)
    patient = fill_gaps(new.patient, identifier=identifier, issuer=issuer, **dict(profile))
    lesion = fill_gaps(new.lesion, site=recorded_site(visits))
    return new.model_copy(update={"patient": patient, "lesion": lesion})
