"""Recording a table of results: every row is checked first, then they are written a few at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from itertools import islice
from uuid import UUID

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.cases.models import Case
from app.chart.cases.progress import objection_to_result
from app.chart.cases.reading import audit_reads, cases_led_by
from app.chart.histology.models import Histology, MissedCancer, Pathology
from app.chart.histology.results import add_result
from app.chart.patients.models import Side
from app.chart.schemas.histology import NewHistology
from app.features.laboratory.giving_way import giving_way
from app.features.laboratory.matching import Matcher
from app.features.laboratory.sheet import Entry, open_sheet, read_entry
from app.platform.clinic import Clinic
from app.platform.errors import FieldError, Invalid
from app.platform.schemas import Instant, View
from ml.schemas.presentation import InputModel
from ml.tables.reader import TableError
from ml.vocabulary import Site

_MOST_PROBLEMS = 200
_READ_AT_A_TIME = 250
_WRITTEN_AT_A_TIME = 20  # every other change waits for these

Matched = dict[UUID, Entry]


class ImportOptions(InputModel):
    amend: bool = Field(
        False, description="Amend standing results that differ, instead of refusing the file."
    )
    dry_run: bool = Field(False, description="Only report what would be recorded.")


class Effect(StrEnum):
    ADDED = "added"
    AMENDED = "amended"
    ALREADY_RECORDED = "already_recorded"
    CORRECTED_SINCE = "corrected_since"

    @property
    def records(self) -> bool:
        return self in (Effect.ADDED, Effect.AMENDED)


class ImportedRow(View):
    row: int = Field(description="As a spreadsheet numbers it.")
    case_id: UUID
    case_created_at: Instant
    patient_identifier: str | None
    site: Site | None
    side: Side | None
    diagnosis: Pathology
    effect: Effect = Field(
        description="`corrected_since`: recorded once, then amended or withdrawn; left so."
    )


class ImportReport(View):
    dry_run: bool
    recorded: int = Field(description="Results added or amended; in a dry run, that would be.")
    missed_cancers: list[UUID] = Field(description="The file's cases that are now listed as missed cancers.")
    rows: list[ImportedRow]


def import_results(clinic: Clinic, actor: Actor, *, data: bytes, options: ImportOptions) -> ImportReport:
    """If it is cut short, importing the same file again records the rest."""
    problems: list[TableError] = []
    matched = _match(clinic, actor, _read(data, problems), problems)
    rows: dict[UUID, ImportedRow] = {}
    for some in _parts(matched, _READ_AT_A_TIME):
        with clinic.db.read() as session:
            rows |= _plan(_cases(session, actor, some), some, problems, amend=options.amend)
    if problems:
        raise _refusal("Nothing was imported", problems)
    due = {} if options.dry_run else {key: matched[key] for key, row in rows.items() if row.effect.records}
    for some in _parts(due, _WRITTEN_AT_A_TIME):
        done, overtaken = giving_way(clinic.db, partial(_record, actor, some, amend=options.amend))
        rows |= done
        problems += overtaken
    if problems:
        raise _refusal("Cases changed during the import. The other rows were recorded", problems)
    missed: list[UUID] = []
    for some in _parts(matched, _READ_AT_A_TIME):
        shown = [key for key in some if options.dry_run or not rows[key].effect.records]
        audit_reads(clinic, actor, shown, action="case.listed")
        with clinic.db.read() as session:
            missed += session.scalars(select(MissedCancer.case_id).where(MissedCancer.case_id.in_(some)))
    recorded = sum(row.effect.records for row in rows.values())
    return ImportReport(
        dry_run=options.dry_run, recorded=recorded, missed_cancers=missed, rows=list(rows.values())
    )


def _parts(matched: Matched, size: int) -> Iterator[Matched]:
    remaining = iter(matched.items())
    while some := dict(islice(remaining, size)):
        yield some


def _record(
    actor: Actor, some: Matched, session: Session, *, amend: bool
) -> tuple[dict[UUID, ImportedRow], list[TableError]]:
    """Plans again under the lock, since someone may have recorded a result or erased a case meanwhile."""
    problems: list[TableError] = []
    session.execute(select(Case.id).where(Case.id.in_(some)).order_by(Case.id).with_for_update())
    cases = _cases(session, actor, some)
    rows = _plan(cases, some, problems, amend=amend)
    for case_id, row in rows.items():
        if row.effect.records:
            add_result(session, actor, cases[case_id], some[case_id].result)
    return rows, problems


def _read(data: bytes, problems: list[TableError]) -> list[Entry]:
    try:
        sheet = open_sheet(data)
    except TableError as error:
        raise Invalid(error.message, code="bad_table", field="file") from None
    entries = []
    for row in sheet.rows:
        with _noting(problems):
            entries.append(read_entry(row, sheet))
    return entries


def _match(clinic: Clinic, actor: Actor, entries: list[Entry], problems: list[TableError]) -> Matched:
    with clinic.db.read() as session:
        matcher = Matcher(session, actor, entries)
    matched: Matched = {}
    for entry in entries:
        with _noting(problems):
            first = matched.setdefault(matcher.case_for(entry), entry)
            if first.result != entry.result:
                raise entry.row.error(f"Row {first.row.line} gives the same case another result. Keep one.")
    return matched


def _cases(session: Session, actor: Actor, some: Matched) -> dict[UUID, Case]:
    return {case.id: case for case in session.scalars(cases_led_by(actor, [Case.id.in_(some)], []))}


def _plan(
    cases: dict[UUID, Case], some: Matched, problems: list[TableError], *, amend: bool
) -> dict[UUID, ImportedRow]:
    rows = {}
    for case_id, entry in some.items():
        with _noting(problems):
            rows[case_id] = _planned(entry, cases.get(case_id), amend=amend)
    return rows


def _planned(entry: Entry, case: Case | None, *, amend: bool) -> ImportedRow:
    if case is None:
        raise entry.row.error("The case has just been erased.")
    lesion = case.lesion
    return ImportedRow.model_validate(
        {
            "row": entry.row.line,
            "case_id": case.id,
            "case_created_at": case.created_at,
            "patient_identifier": lesion.patient and lesion.patient.identifier,
            "site": lesion.site,
            "side": lesion.side,
            "diagnosis": entry.result.diagnosis,
            "effect": _effect(entry, case, amend=amend),
        }
    )


def _effect(entry: Entry, case: Case, *, amend: bool) -> Effect:
    standing = case.histology
    if standing and _holds(standing, entry.result):
        return Effect.ALREADY_RECORDED
    if not amend and any(_holds(earlier, entry.result) for earlier in case.histology_results):
        return Effect.CORRECTED_SINCE
    if objection := objection_to_result(case, entry.result.diagnosis):
        raise entry.row.error(objection)
    if standing and not amend:
        differs = "diagnosis" if standing.diagnosis != entry.result.diagnosis else "report date or note"
        raise entry.row.error(
            f"The case has a result with another {differs}. To replace it, choose to amend."
        )
    return Effect.AMENDED if standing else Effect.ADDED


def _holds(recorded: Histology, new: NewHistology) -> bool:
    return (
        recorded.diagnosis == new.diagnosis
        and new.reported_on in (None, recorded.reported_on)
        and new.note.split() in ([], recorded.note.split())
    )


@contextmanager
def _noting(problems: list[TableError]) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        problems.append(error)


def _refusal(outcome: str, problems: list[TableError]) -> Invalid:
    count = "1 row has a problem" if len(problems) == 1 else f"{len(problems)} rows have problems"
    refusal = Invalid(f"{outcome}: {count}.", code="bad_rows", field="file")
    by_row = [
        FieldError(
            field=f"row {problem.row}",
            message=f'Under "{problem.column}": {problem.cause}' if problem.column else problem.cause,
        )
        for problem in sorted(problems, key=lambda problem: problem.row or 0)[:_MOST_PROBLEMS]
    ]
    refusal.fields = [*refusal.fields, *by_row]
    return refusal
