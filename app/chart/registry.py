"""Patients come into being with their first case."""

from uuid import uuid4

from sqlalchemy import bindparam, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from app.chart.patients.models import Patient
from app.platform.storage.tables import now

_FIND = select(Patient).filter_by(identifier=bindparam("identifier"), issuer=bindparam("issuer"))
# Another server may be adding the same patient at this moment.
_ADD = {
    "sqlite": sqlite.insert(Patient).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(Patient).on_conflict_do_nothing(),
}


def find_or_add_patient(session: Session, *, identifier: str, issuer: str | None) -> Patient:
    identity = {"identifier": identifier, "issuer": issuer or ""}
    if patient := session.scalar(_FIND, identity):
        return patient
    connection = session.connection()
    connection.execute(_ADD[connection.dialect.name], {"id": uuid4(), "created_at": now(), **identity})
    return session.scalars(_FIND, identity).one()
