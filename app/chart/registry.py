"""Patients come into being with their first case."""

from uuid import UUID, uuid4

from sqlalchemy import bindparam, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from app.chart.models import Patient, search_key
from app.platform.storage.tables import now

# Letter case does not tell patients apart. Where two records differ in nothing else, the exact spelling wins.
_FIND = (
    select(Patient)
    .filter_by(search_key=bindparam("key"), issuer=bindparam("issuer"))
    .order_by(Patient.identifier != bindparam("identifier"), Patient.created_at)
    .limit(1)
)
_FIND_ID = _FIND.with_only_columns(Patient.id)
# The weakest lock, which only keeps an erasure from deleting the patient meanwhile.
_FIND_AND_KEEP = _FIND.with_for_update(read=True, key_share=True)
# Another server may be adding the same patient at this moment.
_ADD = {
    "sqlite": sqlite.insert(Patient).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(Patient).on_conflict_do_nothing(),
}


def find_patient_id(session: Session, *, identifier: str | None, issuer: str | None) -> UUID | None:
    return session.scalar(_FIND_ID, _sought(identifier, issuer)) if identifier else None


def find_or_add_patient(session: Session, *, identifier: str, issuer: str | None) -> Patient:
    connection = session.connection()
    while (patient := session.scalar(_FIND_AND_KEEP, _sought(identifier, issuer))) is None:
        new = {"id": uuid4(), "created_at": now(), "identifier": identifier, "issuer": issuer or ""}
        connection.execute(_ADD[connection.dialect.name], new)
    return patient


def is_same_identifier(one: str, other: str) -> bool:
    return search_key(one) == search_key(other)


def _sought(identifier: str, issuer: str | None) -> dict[str, object]:
    return {"key": search_key(identifier), "identifier": identifier, "issuer": issuer or ""}
