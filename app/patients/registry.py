"""Patients come into being with their first case."""

from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from app.patients.models import Patient
from app.storage.tables import now


def find_or_add_patient(session: Session, *, identifier: str, issuer: str | None) -> Patient:
    identity = {"identifier": identifier, "issuer": issuer or ""}
    find = select(Patient).filter_by(**identity)
    if patient := session.scalar(find):
        return patient
    # Another server may be adding the same patient at this moment.
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    add = insert(Patient).on_conflict_do_nothing()
    session.connection().execute(add, {"id": uuid4(), "created_at": now(), **identity})
    return session.scalars(find).one()
