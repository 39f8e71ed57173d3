"""The cases that a table's rows name, with just what matching needs. Whole charts would be far slower."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from sqlalchemy import Row, Select, bindparam, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.access.accounts.actor import Actor
from app.chart.access import visible_cases
from app.chart.models import Case, Histology, Lesion, Patient, search_key
from ml.tables.laboratory import Specimen
from ml.vocabulary import Invasion, Margins, Pathology, Side, Site

Item = TypeVar("Item")
_SOUGHT_AT_A_TIME = 5000


class Recorded(NamedTuple):
    id: UUID
    case_id: UUID
    created_at: datetime
    specimen: int
    diagnosis: Pathology | None
    invasion: Invasion | None
    breslow_mm: float | None
    margins: Margins | None
    wording: str
    reported_on: date | None
    note: str


@dataclass(slots=True, eq=False)
class Visit:
    """A case, which is one visit of a lesion."""

    id: UUID
    created_at: datetime
    updated_at: datetime
    external_id: str | None
    biopsy_planned_at: datetime | None
    lesion_id: UUID
    site: Site | None
    side: Side | None
    label: str | None
    patient_id: UUID | None
    identifier: str | None
    issuer: str | None
    results: list[Recorded] = field(default_factory=list)  # with amendments, oldest first

    @property
    def standing(self) -> list[Recorded]:
        latest = {result.specimen: result for result in self.results}
        return [result for result in latest.values() if result.diagnosis]


# A table's dates are the clinic's, whose time zone is not known: up to 12 hours behind UTC, or 14 ahead.
def first_day(moment: datetime) -> date:
    return (moment - timedelta(hours=12)).date()


def last_day(moment: datetime) -> date:
    return (moment + timedelta(hours=14)).date()


def in_parts(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part


def rows_with(
    session: Session,
    query: Select[*tuple[Any, ...]],
    column: InstrumentedAttribute[Any],
    values: Iterable[object],
) -> Iterator[Row[*tuple[Any, ...]]]:
    sought = query.where(column.in_(bindparam("sought")))
    for part in in_parts(set(values) - {None}, _SOUGHT_AT_A_TIME):
        yield from session.connection().execute(sought, {"sought": part}).all()


class Records:
    """The visits that the actor may see, of each lesion that a specimen or one of the case ids names."""

    def __init__(
        self, session: Session, actor: Actor, specimens: Collection[Specimen], case_ids: Iterable[UUID] = ()
    ) -> None:
        self._patients = _patients_by_identifier(
            session, {each.patient for each in specimens if each.patient}
        )
        patient_ids = (patient_id for found in self._patients.values() for patient_id, _ in found)
        named = (
            (select(Case.lesion_id), Case.id, [*case_ids, *(each.case_id for each in specimens)]),
            (select(Case.lesion_id), Case.external_id, (each.external_id for each in specimens)),
            (select(Lesion.id), Lesion.patient_id, patient_ids),
        )
        lesion_ids = {row[0] for sought in named for row in rows_with(session, *sought)}
        cases = visible_cases(actor).join(Lesion).outerjoin(Patient)
        facts = cases.with_only_columns(
            *(Case.id, Case.created_at, Case.updated_at, Case.external_id, Case.biopsy_planned_at),
            *(Case.lesion_id, Lesion.site, Lesion.side, Lesion.label),
            *(Lesion.patient_id, Patient.identifier, Patient.issuer),
        )
        visits = (Visit(*row) for row in rows_with(session, facts, Case.lesion_id, lesion_ids))
        self.visits = {each.id: each for each in sorted(visits, key=lambda each: (each.created_at, each.id))}
        results = select(*(getattr(Histology, name) for name in Recorded._fields)).order_by(Histology.number)
        for result in map(Recorded._make, rows_with(session, results, Histology.case_id, self.visits)):
            self.visits[result.case_id].results.append(result)
        self._by: dict[object, list[Visit]] = defaultdict(list)
        for visit in self.visits.values():
            for key in filter(None, (visit.lesion_id, visit.patient_id, visit.external_id)):
                self._by[key].append(visit)

    def lesion_of(self, visit: Visit) -> list[Visit]:
        return self._by[visit.lesion_id]

    def patients_named(self, specimen: Specimen) -> list[tuple[UUID, str]]:
        """Each with the issuer under which they have the identifier, whichever issuer the row gives."""
        return self._patients.get(search_key(specimen.patient), []) if specimen.patient else []

    def named_by(self, specimen: Specimen) -> list[Visit]:
        """By the most exact name that the row gives. A lesion's visits come oldest first."""
        if specimen.case_id:
            return [visit] if (visit := self.visits.get(specimen.case_id)) else []
        if specimen.external_id:
            return self._by.get(specimen.external_id, [])
        patient_ids = dict.fromkeys(patient_id for patient_id, _ in self.patients_named(specimen))
        return [visit for patient_id in patient_ids for visit in self._by.get(patient_id, ())]


def _patients_by_identifier(
    session: Session, identifiers: Collection[str]
) -> dict[bytes, list[tuple[UUID, str]]]:
    found = defaultdict(list)
    patients = select(Patient.search_key, Patient.id, Patient.issuer)
    for key, patient_id, issuer in rows_with(
        session, patients, Patient.search_key, map(search_key, identifiers)
    ):
        found[key].append((patient_id, issuer))
    return found
