"""Deriving every case's columns and place in the queue again from the facts. Safe while the clinic works."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import InstrumentedAttribute
from tqdm import tqdm

from app.chart.changes import Change
from app.chart.models import Lesion, Patient, PendingRebuild
from app.platform.clinic import Clinic

_CHARTS_AT_A_TIME = 100


def rebuild_charts(clinic: Clinic) -> tuple[int, int]:
    """How many cases there are, and how many of them now stand differently."""
    cases = changed = 0
    with tqdm(desc="Rebuilding", unit=" cases", disable=None, leave=False) as progress:
        for lesions in _whole_charts(clinic):
            with clinic.db.write() as session:
                change = Change(session, None, lesions)
                states = change.save().values()
            cases += len(states)
            changed += sum(state.case.updated_at >= change.now for state in states)
            progress.update(len(states))
    return cases, changed


def finish_upgrade(clinic: Clinic) -> None:
    """Rebuilds if a migration has asked for it. If this is cut short, the next start does it again."""
    with clinic.db.read() as session:
        pending = session.scalars(select(PendingRebuild.id)).all()
    if pending:
        rebuild_charts(clinic)
        with clinic.db.write() as session:
            session.execute(delete(PendingRebuild).where(PendingRebuild.id.in_(pending)))


def _whole_charts(clinic: Clinic) -> Iterator[ColumnElement[bool]]:
    yield from (Lesion.patient_id.in_(ids) for ids in _pages(clinic, Patient.id))
    # IS TRUE keeps SQLite on the index of ids, where it would sort every quick case for each page.
    yield from (
        Lesion.id.in_(ids) for ids in _pages(clinic, Lesion.id, Lesion.patient_id.is_(None).is_(True))
    )


def _pages(
    clinic: Clinic, key: InstrumentedAttribute[UUID], *which: ColumnElement[bool]
) -> Iterator[list[UUID]]:
    after = UUID(int=0)
    while True:
        with clinic.db.read() as session:
            ids = list(
                session.scalars(select(key).where(key > after, *which).order_by(key).limit(_CHARTS_AT_A_TIME))
            )
        if not ids:
            return
        yield ids
        after = ids[-1]
