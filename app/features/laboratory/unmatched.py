"""Reading the results that wait for a person. Every read is audited, as a case's is."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import find_case
from app.chart.models import Case, identity_key
from app.chart.reading import show_cases
from app.chart.registry import records_of
from app.chart.schemas.cases import CaseView
from app.features.laboratory.matching import Mismatch, case_for
from app.features.laboratory.models import Gravity, LaboratoryRow, RowStatus, unmatched_rows
from app.features.laboratory.records import Records
from app.features.laboratory.schemas import (
    UnmatchedCounts,
    UnmatchedFilter,
    UnmatchedResult,
    UnmatchedSummary,
)
from app.features.laboratory.wordings import STANDS, standing_among
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.schemas import Instant
from app.platform.storage.paging import Page, fetch_page
from ml.tables.laboratory import Specimen

_SHOWN_AT_HOME = 6
_MOST_CANDIDATES = 100
_ORDER = (LaboratoryRow.gravity, LaboratoryRow.created_at, LaboratoryRow.id)
_CURSOR = TypeAdapter(tuple[Gravity, Instant, UUID])


class Candidates(NamedTuple):
    cases: list[CaseView]  # those that await a specimen first, then the newest
    fitting: UUID | None  # the one that an import would choose now


def find_row(session: Session, actor: Actor, result_id: UUID, *, lock: bool = False) -> LaboratoryRow:
    query = unmatched_rows(actor).where(LaboratoryRow.id == result_id)
    if row := session.scalar(query.with_for_update(of=LaboratoryRow) if lock else query):
        return row
    raise NotFound("There is no such unmatched result.")


def count_unmatched(clinic: Clinic, actor: Actor) -> UnmatchedCounts:
    waiting = unmatched_rows(actor).where(LaboratoryRow.status == RowStatus.WAITING)
    by_gravity = waiting.with_only_columns(LaboratoryRow.gravity, func.count()).group_by(
        LaboratoryRow.gravity
    )
    with clinic.db.read() as session:
        counts = dict(session.execute(by_gravity).all())
    total = sum(counts.values())
    return UnmatchedCounts(waiting=total, cancers=total - counts.get(Gravity.OTHER, 0))


def summarise_unmatched(clinic: Clinic, actor: Actor) -> UnmatchedSummary:
    counts = count_unmatched(clinic, actor)
    where = UnmatchedFilter(limit=_SHOWN_AT_HOME)
    first = list_unmatched(clinic, actor, where=where).items if counts.waiting else []
    return UnmatchedSummary(**dict(counts), first=first)


def list_unmatched(clinic: Clinic, actor: Actor, *, where: UnmatchedFilter) -> Page[UnmatchedResult]:
    """Cancers first, then what may be cancer, then the rest; of each, the longest wait first."""
    query = unmatched_rows(actor).where(STANDS if where.remembered else LaboratoryRow.status == where.status)
    with clinic.db.read() as session:
        rows, cursor = fetch_page(session, query, where, order=_ORDER, key_type=_CURSOR)
    return Page[UnmatchedResult](items=show_rows(clinic, actor, rows), next=cursor)


def list_for_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> list[UnmatchedResult]:
    """The waiting results that name this case's lesion or its patient."""
    with clinic.db.read() as session:
        lesion = find_case(session, actor, case_id).lesion
        named: ColumnElement[bool] = LaboratoryRow.case_id.in_(
            select(Case.id).where(Case.lesion_id == lesion.id)
        )
        if patient := lesion.patient:
            keys = [identity_key(each.identifier, each.issuer) for each in records_of(session, patient)]
            named |= LaboratoryRow.patient_key.in_(keys)
        waiting = unmatched_rows(actor).where(named, (LaboratoryRow.status == RowStatus.WAITING).is_(True))
        rows = session.scalars(waiting.order_by(*_ORDER).limit(_SHOWN_AT_HOME)).all()
    return show_rows(clinic, actor, rows)


def read_unmatched(clinic: Clinic, actor: Actor, *, result_id: UUID) -> UnmatchedResult:
    with clinic.db.read() as session:
        row = find_row(session, actor, result_id)
    return show_rows(clinic, actor, [row], action="unmatched_result.viewed")[0]


def show_rows(
    clinic: Clinic, actor: Actor, rows: Sequence[LaboratoryRow], *, action: str = "unmatched_result.listed"
) -> list[UnmatchedResult]:
    if not rows:
        return []
    with clinic.db.write() as session:
        remembered = standing_among(session, [row.id for row in rows])
        for row in rows:
            audit(session, actor, action, subject_id=row.id)
    return [UnmatchedResult.of(row, remembered=row.id in remembered) for row in rows]


def find_candidates(clinic: Clinic, actor: Actor, *, result_id: UUID, search: str = "") -> Candidates:
    """The cases that the row names, or else those of the patient, external id or case id searched for."""
    with clinic.db.read() as session:
        row = find_row(session, actor, result_id)
        assert row.said is not None
        specimen = row.said.specimen
        sought = _called(search or row.said.patient)
        if specimen and not search:
            sought.append(specimen)
        records = Records(session, actor, sought, [row.case_id] if row.case_id and not search else [])
        fitting = None
        with suppress(Mismatch):
            if specimen and not search and not row.said.held:
                fitting = case_for(records, specimen).id
        in_order = sorted(
            records.cases.values(),
            key=lambda case: (case.id == fitting, case.biopsy_planned_at is not None, case.created_at),
            reverse=True,
        )
        ids = [case.id for case in in_order[:_MOST_CANDIDATES]]
        cases = sorted(
            session.scalars(select(Case).where(Case.id.in_(ids))), key=lambda case: ids.index(case.id)
        )
    return Candidates(show_cases(clinic, actor, cases), fitting)


def _called(name: str) -> list[Specimen]:
    case_id = None
    with suppress(ValueError):
        case_id = UUID(name.rstrip("/").rpartition("/")[2])  # a case's id, or the address of its page
    return [Specimen(case_id=case_id, external_id=name, patient=name)] if name and "\0" not in name else []
