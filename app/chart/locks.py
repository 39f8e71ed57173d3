"""Locking charts, so that the changes to one patient happen one after another."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import ColumnElement, Uuid, literal, select
from sqlalchemy.orm import Session

from app.chart.models import Case, Lesion, Patient


def lock_lesions(
    session: Session, which: ColumnElement[bool] | None, records: Collection[Patient] = ()
) -> dict[UUID, UUID | None]:
    """Locks the charts of these lesions and patients until the transaction ends.

    Gives each lesion's patient. Take all of a transaction's locks in one call, and before it changes a case.
    """

    def look() -> dict[UUID, UUID | None]:
        return (
            {}
            if which is None
            else dict(session.execute(select(Lesion.id, Lesion.patient_id).where(which)).all())
        )

    def ids_of_records() -> set[UUID]:
        return {each for record in records for each in (record.id, record.main_id) if each}

    found = look()
    if session.connection().dialect.name == "sqlite":  # which has one writer anyway
        return found
    while True:
        patients = {*ids_of_records(), *filter(None, found.values())}
        lesions = [lesion_id for lesion_id, patient_id in found.items() if patient_id is None]
        # In one order, so that two transactions never wait for each other.
        if patients:
            rows = select(Patient).where(Patient.id.in_(patients)).order_by(Patient.id)
            session.scalars(
                rows.with_for_update(key_share=True).execution_options(populate_existing=True)
            ).all()
        if lesions:
            ids = select(Lesion.id).where(Lesion.id.in_(lesions)).order_by(Lesion.id)
            session.execute(ids.with_for_update(key_share=True))
        found, locked = look(), found  # there may have been a move, a merge or an erasure during the wait
        if found.items() <= locked.items() and ids_of_records() <= patients:
            return found


def lesions_of(case_ids: Collection[UUID], *, also: UUID | None = None) -> ColumnElement[bool]:
    ids = select(Case.lesion_id).where(Case.id.in_(case_ids))
    return Lesion.id.in_(ids.union(select(literal(also, Uuid))) if also else ids)
