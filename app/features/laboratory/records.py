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
from app.chart.details import PatientDetails
from app.chart.models import Case, Histology, Lesion, Patient, search_key
from app.chart.own_systems import own_systems
from app.chart.registry import patients_by_identifier
from app.chart.terms import CaseStatus, StandingCode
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
class Candidate:
    id: UUID
    created_at: datetime
    updated_at: datetime
    external_id: str | None
    biopsy_planned_at: datetime | None
    lesion_id: UUID
    site: Site | None
    side: Side | None
    label: str | None
    number: int | None
    patient_id: UUID | None
    identifier: str | None
    issuer: str | None
    status: CaseStatus
    standing_code: StandingCode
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
    """The cases that the actor may see, of each lesion that a specimen or one of the case ids names."""

    def __init__(
        self, session: Session, actor: Actor, specimens: Collection[Specimen], case_ids: Iterable[UUID] = ()
    ) -> None:
        self._own_issuers = {"", *own_systems(session)}
        self._patients: dict[bytes, list[tuple[UUID, str]]] = {}
        for identifiers in in_parts({each.patient for each in specimens if each.patient}, _SOUGHT_AT_A_TIME):
            self._patients |= patients_by_identifier(session, identifiers)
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
            *(Case.lesion_id, Lesion.site, Lesion.side, Lesion.label, Lesion.number),
            *(Lesion.patient_id, Patient.identifier, Patient.issuer, Case.status, Case.standing),
        )
        found = (Candidate(*row) for row in rows_with(session, facts, Case.lesion_id, lesion_ids))
        self.cases = {each.id: each for each in sorted(found, key=lambda each: (each.created_at, each.id))}
        results = select(*(getattr(Histology, name) for name in Recorded._fields)).order_by(Histology.number)
        for result in map(Recorded._make, rows_with(session, results, Histology.case_id, self.cases)):
            self.cases[result.case_id].results.append(result)
        described = any(each.name or each.birth_dates for each in specimens)
        owners = (each.patient_id for each in self.cases.values() if described)
        details = rows_with(session, select(Patient.id, Patient.details), Patient.id, owners)
        self.details: dict[UUID | None, PatientDetails] = {row.id: row.details for row in details}
        self._by: dict[object, list[Candidate]] = defaultdict(list)
        for case in self.cases.values():
            for key in filter(None, (case.lesion_id, case.patient_id, case.external_id)):
                self._by[key].append(case)

    def lesion_of(self, case: Candidate) -> list[Candidate]:
        return self._by[case.lesion_id]

    def patients_named(self, specimen: Specimen) -> list[tuple[UUID, str]]:
        """Each with the issuer under which they have the identifier, whichever issuer the row gives."""
        return self._patients.get(search_key(specimen.patient), []) if specimen.patient else []

    def patients_meant(self, specimen: Specimen) -> list[tuple[UUID, str]]:
        """Those of them who have it from the row's issuer, if it gives one."""
        said = self._own_issuers if specimen.issuer in self._own_issuers else {specimen.issuer}
        return [each for each in self.patients_named(specimen) if specimen.issuer is None or each[1] in said]

    def named_by(self, specimen: Specimen) -> list[Candidate]:
        """By the most exact name that the row gives. A lesion's cases come oldest first."""
        if specimen.case_id:
            return [case] if (case := self.cases.get(specimen.case_id)) else []
        if specimen.external_id:
            return self._by.get(specimen.external_id, [])
        patient_ids = dict.fromkeys(patient_id for patient_id, _ in self.patients_named(specimen))
        return [case for patient_id in patient_ids for case in self._by.get(patient_id, ())]
