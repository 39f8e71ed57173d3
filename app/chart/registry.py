"""Finding a patient's record by any of their identifiers, and adding one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, Text, and_, bindparam, func, or_, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from app.chart.models import Lesion, OwnSystem, Patient, search_key
from app.platform.storage.tables import now


def is_own(issuer: SQLColumnExpression[str]) -> ColumnElement[bool]:
    return or_(issuer == "", issuer.in_(select(OwnSystem.system)))


def is_issued_by(issuer: SQLColumnExpression[str]) -> ColumnElement[bool]:
    return or_(Patient.issuer == issuer, and_(is_own(Patient.issuer), is_own(issuer)))


_ISSUER = bindparam("issuer", type_=Text)
MAIN_ID = func.coalesce(Patient.main_id, Patient.id, type_=Patient.id.type)
# Letter case does not tell patients apart. Where two records differ in nothing else, the exact spelling wins.
_FIND = (
    select(Patient)
    .where(Patient.search_key == bindparam("key"), is_issued_by(_ISSUER))
    .order_by(Patient.issuer != _ISSUER, Patient.identifier != bindparam("identifier"), Patient.created_at)
    .limit(1)
)
_FIND_ID = _FIND.with_only_columns(MAIN_ID)
# The weakest lock, which only keeps an erasure from deleting the patient meanwhile.
_FIND_AND_KEEP = _FIND.with_for_update(read=True, key_share=True)
# Another server may be adding the same patient at this moment.
_ADD = {
    "sqlite": sqlite.insert(Patient).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(Patient).on_conflict_do_nothing(),
}
_LAST_NUMBER = select(func.max(Lesion.number)).where(Lesion.patient_id == bindparam("patient_id"))


def find_patient_id(session: Session, *, identifier: str | None, issuer: str | None) -> UUID | None:
    """Of the main record."""
    return session.scalar(_FIND_ID, _sought(identifier, issuer)) if identifier else None


def find_record(session: Session, *, identifier: str, issuer: str | None) -> Patient | None:
    """The record under this identifier. Its `main` is the patient."""
    return session.scalar(_FIND, _sought(identifier, issuer))


def find_or_add_patient(session: Session, *, identifier: str, issuer: str | None) -> Patient:
    """Likewise."""
    connection = session.connection()
    while (patient := session.scalar(_FIND_AND_KEEP, _sought(identifier, issuer))) is None:
        kept = issuer if issuer and not session.get(OwnSystem, issuer) else ""
        new = {"id": uuid4(), "created_at": now(), "identifier": identifier, "issuer": kept}
        connection.execute(_ADD[connection.dialect.name], new)
    return patient


def main_ids(condition: ColumnElement[bool]) -> Select[UUID]:
    """The patients of whom any record meets the condition."""
    return select(MAIN_ID).where(condition).correlate(None)


def patients_by_identifier(
    session: Session, identifiers: Collection[str]
) -> dict[bytes, list[tuple[UUID, str]]]:
    """By `search_key`: each patient who has that identifier, with its issuer."""
    named = Patient.search_key.in_({search_key(each) for each in identifiers})
    found = defaultdict(list)
    for key, patient_id, issuer in session.execute(
        select(Patient.search_key, MAIN_ID, Patient.issuer).where(named)
    ):
        found[key].append((patient_id, issuer))
    return dict(found)


def records_of(session: Session, patient: Patient) -> list[Patient]:
    """The main record, then those joined to it."""
    return [patient, *joined_records(session, [patient.id])]


def identifiers_of(session: Session, record: Patient | None) -> Iterator[str]:
    if record:
        yield from (each.identifier for each in records_of(session, record.main))


def joined_records(session: Session, patient_ids: Collection[UUID]) -> Sequence[Patient]:
    joined = select(Patient).where(Patient.main_id.in_(patient_ids))
    return session.scalars(joined.order_by(Patient.created_at, Patient.id)).all()


def new_lesion(session: Session, record: Patient | None) -> Lesion:
    """The patient must be locked."""
    if record is None:
        return Lesion(patient=None)
    patient = record.main
    filed_under_id = None if record is patient else record.id
    return Lesion(patient=patient, number=last_number(session, patient) + 1, filed_under_id=filed_under_id)


def last_number(session: Session, patient: Patient) -> int:
    return session.connection().scalar(_LAST_NUMBER, {"patient_id": patient.id}) or 0


def _sought(identifier: str, issuer: str | None) -> dict[str, object]:
    return {"key": search_key(identifier), "identifier": identifier, "issuer": issuer or ""}
