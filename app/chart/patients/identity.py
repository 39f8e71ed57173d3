"""Making sure that what is entered goes to the right patient."""

from collections.abc import Iterable
from datetime import date
from enum import Enum, auto

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.loading import load_statements
from app.chart.models import Patient
from app.chart.registry import find_or_add_patient, find_record
from app.chart.rules.differences import Difference, identity_differences, profile_differences
from app.chart.rules.facts import CaseFacts
from app.chart.rules.profile import Profile
from app.chart.schemas.entries import Identifier, PatientEntry, PatientIdentity
from app.chart.statements import details_known_to
from app.chart.views import profile_known_to
from app.platform.errors import Conflict, FieldError
from app.platform.storage.tables import now
from ml.schemas.presentation import PatientProfile
from ml.tables.ages import age_on

RECORD_MISMATCH = "record_mismatch"
PROFILE_MISMATCH = "profile_mismatch"  # which a person can confirm


class Scrutiny(Enum):
    """Which differences from the record stop an entry. Another name or birth date always does."""

    EVERYTHING = auto()  # a person is there to ask: also another age or sex
    BIRTH_DATE = auto()  # a program sent it: also a first birth date that does not fit the ages on record
    CONFIRMED = auto()  # a person has seen both and goes on

    @classmethod
    def in_person(cls, *, confirmed: bool) -> "Scrutiny":
        return cls.CONFIRMED if confirmed else cls.EVERYTHING


def named_record(session: Session, named: PatientIdentity) -> Patient | None:
    """The record under the first of these identifiers that is known."""
    found = (
        find_record(session, identifier=each.identifier, issuer=each.issuer) for each in named.identifiers
    )
    records = list(filter(None, found))
    if len({record.main for record in records}) > 1:
        message = "These identifiers belong to different patients. Check them, or merge the records."
        raise Conflict(message, code="identifiers_conflict", field="patient.other_identifiers")
    return records[0] if records else None


def find_or_register(session: Session, named: PatientIdentity) -> Patient | None:
    if not named.identifiers:
        return None
    first = (named_record(session, named) if named.other_identifiers else None) or named.identifiers[0]
    return find_or_add_patient(session, identifier=first.identifier, issuer=first.issuer)


def add_identifiers(session: Session, record: Patient, identifiers: Iterable[Identifier]) -> None:
    """The patient must be locked. An identifier that they already have is passed over."""
    for each in identifiers:
        known = find_record(session, identifier=each.identifier, issuer=each.issuer)
        if known is None:
            joined = {"joined_to_id": record.id, "main_record": record.main}
            session.add(Patient(identifier=each.identifier, issuer=each.issuer or "", **joined))
        elif known.main is not record.main:
            raise identifier_taken()


def identifier_taken() -> Conflict:
    message = "Another record has this identifier. If it is the same person, merge the two."
    return Conflict(message, code="identifier_taken", field="identifier")


def profile_of(session: Session, patient: Patient) -> Profile:
    return Profile(load_statements(session, [patient.id])[patient.id], patient.details)


def check_against_record(
    session: Session,
    actor: Actor,
    patient: Patient,
    profile: Profile,
    entry: PatientEntry,
    *,
    scrutiny: Scrutiny,
    taken_on: date | None = None,
) -> None:
    today = now().date()
    known = profile_known_to(actor, profile, details_known_to(session, actor, [patient])[patient.id])
    if differences := list(identity_differences(entry.name, entry.birth_date, profile)):
        told = set(identity_differences(entry.name, entry.birth_date, known))
        raise _mismatch([each if each in told else each._replace(recorded=None) for each in differences])
    stated = (
        PatientProfile(age=entry.age, sex=entry.sex) if scrutiny is Scrutiny.EVERYTHING else PatientProfile()
    )
    if entry.birth_date and not known.birth_date and scrutiny is not Scrutiny.CONFIRMED:
        stated = stated.model_copy(update={"age": age_on(today, entry.birth_date)})
    if differences := list(profile_differences(stated, known, today, taken_on)):
        raise _mismatch(differences, code=PROFILE_MISMATCH)


def check_moved_case(
    session: Session, actor: Actor, patient: Patient, facts: CaseFacts, *, in_person: bool
) -> None:
    """Any difference can be confirmed, since the case may hold the wrong patient's details."""
    details = details_known_to(session, actor, [patient])[patient.id]
    known, born = profile_known_to(actor, profile_of(session, patient), details), facts.case.birth_date
    stated, day = facts.stated.patient if in_person else PatientProfile(), facts.case.created_at.date()
    if differences := [*identity_differences(None, born, known), *profile_differences(stated, known, day)]:
        raise _mismatch(differences, code=PROFILE_MISMATCH)


def check_consent(patient: Patient | None, agrees: bool | None = None) -> None:
    """`agrees` is what the patient says now, if they were asked."""
    recorded = patient.details.consents_to_photography if patient else None
    if (recorded if agrees is None else agrees) is False:
        message = "This patient has not agreed to photography. If they now agree, record that first."
        raise Conflict(message, code="no_consent", field="patient.consents_to_photography")


def _mismatch(differences: list[Difference], code: str = RECORD_MISMATCH) -> Conflict:
    fields = [FieldError(field=f"patient.{each.field}", message=each.in_words) for each in differences]
    sentences = " ".join(field.message for field in fields)
    error = Conflict(f"This may be another patient. {sentences}", code=code)
    error.fields = fields
    return error
