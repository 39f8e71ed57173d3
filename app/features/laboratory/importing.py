"""Recording a table of results: every row is checked first, then they are written a few at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import islice
from uuid import UUID

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.changes import Change
from app.chart.histology.results import add_result, objection_to_amending
from app.chart.loading import load_charts
from app.chart.locks import lesions_of
from app.chart.models import Case, Histology
from app.chart.reading import audit_reads
from app.chart.rules.state import CaseState
from app.chart.schemas.histology import NewHistology
from app.features.laboratory.matching import Matcher
from app.features.laboratory.sheet import Entry, open_sheet, read_entry
from app.platform.clinic import Clinic
from app.platform.errors import FieldError, Invalid
from app.platform.schemas import Instant, View
from ml.schemas.presentation import InputModel
from ml.tables.reader import TableError
from ml.vocabulary import Pathology, Side, Site

_MOST_PROBLEMS = 200
_READ_AT_A_TIME = 250
_WRITTEN_AT_A_TIME = 20  # every other change waits for these
_PAUSE_SECONDS = 0.005  # or SQLite's one writer would be taken again before anyone waiting had woken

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
        with clinic.db.snapshot() as connection, Session(connection) as session:
            lesion_ids = session.scalars(select(Case.lesion_id).where(Case.id.in_(some))).all()
            rows |= _plan(load_charts(session, lesion_ids).derive(), some, problems, amend=options.amend)
    if problems:
        raise _refusal("Nothing was imported", problems)
    due = {} if options.dry_run else {key: matched[key] for key, row in rows.items() if row.effect.records}
    for some in _parts(due, _WRITTEN_AT_A_TIME):
        rows |= _record(clinic, actor, some, problems, amend=options.amend)
    if problems:
        raise _refusal("Cases changed during the import. The other rows were recorded", problems)
    missed: list[UUID] = []
    for some in _parts(matched, _READ_AT_A_TIME):
        shown = [key for key in some if options.dry_run or not rows[key].effect.records]
        audit_reads(clinic, actor, shown, action="case.listed")
        with clinic.db.read() as session:
            missed += session.scalars(
                select(Case.id).where(Case.id.in_(some), Case.missed_at.is_not(None).is_(True))
            )
    recorded = sum(row.effect.records for row in rows.values())
    return ImportReport(
        dry_run=options.dry_run, recorded=recorded, missed_cancers=missed, rows=list(rows.values())
    )


def _parts(matched: Matched, size: int) -> Iterator[Matched]:
    remaining = iter(matched.items())
    while some := dict(islice(remaining, size)):
        yield some


def _record(
    clinic: Clinic, actor: Actor, some: Matched, problems: list[TableError], *, amend: bool
) -> dict[UUID, ImportedRow]:
    """Plans again under the lock, since someone may have recorded a result or erased a case meanwhile."""
    time.sleep(_PAUSE_SECONDS)
    with clinic.db.write() as session:
        change = Change(session, actor, lesions_of(some))
        rows = _plan(change.before, some, problems, amend=amend)
        for case_id, row in rows.items():
            state = change.state_of(case_id)
            if row.effect.records:
                amending = state.facts.specimens[-1] if row.effect is Effect.AMENDED else None
                add_result(change, state.case, some[case_id].result, amending=amending)
        change.save()
    return rows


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
            if first.result.model_dump(exclude={"wording"}) != entry.result.model_dump(exclude={"wording"}):
                raise entry.row.error(f"Row {first.row.line} gives the same case another result. Keep one.")
    return matched


def _plan(
    states: dict[UUID, CaseState], some: Matched, problems: list[TableError], *, amend: bool
) -> dict[UUID, ImportedRow]:
    rows = {}
    for case_id, entry in some.items():
        with _noting(problems):
            rows[case_id] = _planned(entry, states.get(case_id), amend=amend)
    return rows


def _planned(entry: Entry, state: CaseState | None, *, amend: bool) -> ImportedRow:
    if state is None:
        raise entry.row.error("The case has just been erased.")
    case, lesion = state.case, state.case.lesion
    return ImportedRow.model_validate(
        {
            "row": entry.row.line,
            "case_id": case.id,
            "case_created_at": case.created_at,
            "patient_identifier": lesion.patient and lesion.patient.identifier,
            "site": lesion.site,
            "side": lesion.side,
            "diagnosis": entry.result.diagnosis,
            "effect": _effect(entry, state, amend=amend),
        }
    )


def _effect(entry: Entry, state: CaseState, *, amend: bool) -> Effect:
    specimens = state.facts.specimens
    if any(_holds(specimen.result, entry.result) for specimen in specimens):
        return Effect.ALREADY_RECORDED
    if not amend and any(_holds(earlier, entry.result) for earlier in state.case.histology_results):
        return Effect.CORRECTED_SINCE
    if not specimens or (state.evidence.awaits_specimen and not amend):
        return Effect.ADDED
    if not amend:
        differs = "diagnosis" if specimens[-1].diagnosis != entry.result.diagnosis else "report date or note"
        raise entry.row.error(
            f"The case has a result with another {differs}. To replace it, choose to amend."
        )
    if objection := objection_to_amending(state, specimens[-1], entry.result):
        raise entry.row.error(objection)
    return Effect.AMENDED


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
