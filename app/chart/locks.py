"""Locking charts, so that the changes to one patient happen one after another."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import ColumnElement, Uuid, literal, select
from sqlalchemy.orm import Session

from app.chart.models import Case, Lesion, Patient


def lock_lesions(
    session: Session, which: ColumnElement[bool] | None, patient_ids: Collection[UUID] = ()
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

    found = look()
    if session.connection().dialect.name == "sqlite":  # which has one writer anyway
        return found
    while True:
        patients = {*patient_ids, *filter(None, found.values())}
        lesions = [lesion_id for lesion_id, patient_id in found.items() if patient_id is None]
        for table, ids in ((Patient, patients), (Lesion, lesions)):
            if ids:  # in one order, so that two transactions never wait for each other
                rows = select(table.id).where(table.id.in_(ids)).order_by(table.id)
                session.execute(rows.with_for_update(key_share=True))
        found, locked = look(), found  # a case may have been moved or erased during the wait
        if found.items() <= locked.items():
            return found


def lesions_of(case_ids: Collection[UUID], *, also: UUID | None = None) -> ColumnElement[bool]:
    ids = select(Case.lesion_id).where(Case.id.in_(case_ids))
    return Lesion.id.in_(ids.union(select(literal(also, Uuid))) if also else ids)
