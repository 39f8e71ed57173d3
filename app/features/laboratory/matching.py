"""Which case a row is about. A result on the wrong lesion is worse than an error, so nothing is guessed."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import visible_cases
from app.chart.models import Case, Lesion, Patient
from app.features.laboratory.sheet import Entry
from ml.vocabulary import Side, Site

# The table's dates are the clinic's, whose time zone is not known: up to 12 hours behind UTC, or 14 ahead.
_BEHIND, _AHEAD = timedelta(hours=12), timedelta(hours=14)


class Candidate(NamedTuple):
    id: UUID
    external_id: str | None
    lesion_id: UUID
    site: Site | None
    side: Side | None
    patient: str | None
    issuer: str | None
    first_day: date
    last_day: date


class Matcher:
    def __init__(self, session: Session, actor: Actor, entries: Sequence[Entry]) -> None:
        of_patients = (
            select(Lesion.id).join(Patient).where(Patient.identifier.in_({e.patient for e in entries}))
        )
        cases = visible_cases(actor).join(Lesion).outerjoin(Patient)
        cases_with_facts = cases.with_only_columns(
            Case.id,
            Case.external_id,
            Case.lesion_id,
            Lesion.site,
            Lesion.side,
            Patient.identifier,
            Patient.issuer,
        ).add_columns(Case.created_at)
        rows = {
            row
            for named in (
                Case.id.in_({entry.case_id for entry in entries}),
                Case.external_id.in_({entry.external_id for entry in entries}),
                Case.lesion_id.in_(of_patients),
            )
            for row in session.execute(cases_with_facts.where(named))
        }
        self._by: dict[tuple[str, object], list[Candidate]] = defaultdict(list)
        for *facts, created_at in sorted(rows, key=lambda row: row.created_at):
            case = Candidate._make([*facts, (created_at - _BEHIND).date(), (created_at + _AHEAD).date()])
            for key in (("case id", case.id), ("external id", case.external_id), ("patient", case.patient)):
                self._by[key].append(case)

    def case_for(self, entry: Entry) -> UUID:
        """Raises TableError unless exactly one lesion fits. Of its visits, the last before the biopsy."""
        keys = {"case id": entry.case_id, "external id": entry.external_id, "patient": entry.patient}
        key = next((key for key in keys.items() if key[1]), None)
        if key is None:
            raise entry.row.error("The row has no case id, external id or patient identifier.")
        if not self._by[key]:
            raise entry.row.error(f"No case has this {key[0]}.")
        named = [case for case in self._by[key] if _is_named(entry, case)]
        if not named:
            raise entry.row.error(
                "The row's case id, external id, patient and issuer do not belong together."
            )
        if len({case.issuer for case in named}) > 1 and key[0] == "patient":
            raise entry.row.error('Several patients have this identifier. Add an "issuer" column.')
        fitting = [case for case in named if _fits_place(entry, case)]
        if not fitting:
            raise entry.row.error(f"No case with this {key[0]} is at this site and side.")
        if key[0] != "patient" and len(named) == 1:
            return named[0].id
        return _one_of(entry, [case for case in fitting if _fits_dates(entry, case)])


def _is_named(entry: Entry, case: Candidate) -> bool:
    """A quick case has no patient to contradict the row's."""
    same_patient = entry.patient in (None, case.patient) and entry.issuer in (None, case.issuer)
    return entry.external_id in (None, case.external_id or entry.external_id) and (
        same_patient or case.patient is None or entry.patient is None
    )


def _fits_place(entry: Entry, case: Candidate) -> bool:
    pairs = (entry.site, case.site), (entry.side, case.side)
    return all(not said or not recorded or said == recorded for said, recorded in pairs)


def _fits_dates(entry: Entry, case: Candidate) -> bool:
    if entry.case_date:
        return case.first_day <= entry.case_date <= case.last_day
    return entry.not_after is None or case.first_day <= entry.not_after


def _one_of(entry: Entry, cases: list[Candidate]) -> UUID:
    if not cases:
        raise entry.row.error("No case fits the date: the photo must be of that day, or before the biopsy.")
    dated = entry.case_date or entry.not_after
    if len({case.lesion_id for case in cases}) > 1 or (len(cases) > 1 and not dated):
        raise entry.row.error(f'{len(cases)} cases fit. Give the "site", "side", "case_date" or "case_id".')
    if not dated and not (entry.site and cases[0].site):
        # The one lesion on record need not be the one that was biopsied.
        raise entry.row.error(
            'A patient alone names no lesion. Give a recorded "site", a "date" or the "case_id".'
        )
    return cases[-1].id
