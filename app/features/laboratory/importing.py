"""Importing a table of results: every row is read and matched first, and only then written."""

import hashlib
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.column_choices import ColumnsView, as_chosen, remember_choices
from app.chart.models import Case
from app.chart.reading import audit_reads, show_cases
from app.chart.schemas.cases import CaseView
from app.features.laboratory.effects import Decision
from app.features.laboratory.models import LaboratoryRow, RowStatus
from app.features.laboratory.planning import Step, plan_import
from app.features.laboratory.records import in_parts, rows_with
from app.features.laboratory.schemas import ImportedRow, ImportOptions, ImportReport, UnmatchedRow
from app.features.laboratory.sheet import read_entries
from app.features.laboratory.wordings import Answers
from app.features.laboratory.writing import Writer
from app.platform.clinic import Clinic
from app.platform.errors import FieldError, Invalid
from ml.tables.columns import LEAVE_OUT, Choices
from ml.tables.laboratory import LaboratorySheet
from ml.tables.table import TableError

_MOST_PROBLEMS = 200
_AUDITED_AT_A_TIME = 1000
_ALREADY_WAITS = "An earlier import left this row among the unmatched results."


def import_results(
    clinic: Clinic, actor: Actor, *, data: bytes, choices: Choices, options: ImportOptions
) -> ImportReport:
    """Refuses a file whose columns are not settled. If it is cut short, importing it again does the rest."""
    report = run_import(clinic, actor, data=data, choices=choices, options=options)
    if report.columns.problem:
        raise Invalid(report.columns.problem, code="bad_table", field="file")
    return _audited(clinic, actor, report)


def preview_import(
    clinic: Clinic, actor: Actor, *, data: bytes, choices: Choices, options: ImportOptions
) -> ImportReport:
    """A dry run that reports on any table, however many of its columns and rows need a person."""
    lenient = options.model_copy(update={"dry_run": True, "keep_unmatched": True})
    return _audited(clinic, actor, run_import(clinic, actor, data=data, choices=choices, options=lenient))


def run_import(
    clinic: Clinic, actor: Actor, *, data: bytes, choices: Choices, options: ImportOptions
) -> ImportReport:
    """The cases in the report are not audited as read. Show them through `cases_of`."""
    try:
        sheet = LaboratorySheet(data, dict.fromkeys(choices, LEAVE_OUT))  # they help to find the header
    except TableError as error:
        raise Invalid(error.message, code="bad_table", field="file") from None
    sheet.columns = as_chosen(clinic, actor, sheet.columns, choices)
    try:
        sheet.check()
    except TableError as error:
        return _report(clinic, ColumnsView.of(sheet.columns, error.message), [], dry_run=True)
    file_sha256 = hashlib.sha256(data).hexdigest()
    with clinic.db.read() as session:
        answers = Answers(session, actor)
    entries = list(read_entries(sheet, answers))
    with clinic.db.snapshot() as connection, Session(connection) as session:
        steps = plan_import(session, actor, entries, file_sha256=file_sha256, options=options)
    _refuse_unmatched(steps, options, "Nothing was imported")
    if not options.dry_run:
        with clinic.db.write() as session:
            remember_choices(session, actor, sheet.columns)
            audit(session, actor, "histology.imported", subject_id=None, rows=str(len(steps)))
        Writer(clinic, actor, file_sha256=file_sha256, options=options).write(steps)
        _refuse_unmatched(steps, options, "Cases changed during the import. The other rows were recorded")
    return _report(clinic, ColumnsView.of(sheet.columns), steps, dry_run=options.dry_run)


def cases_of(
    clinic: Clinic, actor: Actor, rows: Sequence[ImportedRow | UnmatchedRow]
) -> dict[UUID, CaseView]:
    """The cases of some rows of a report."""
    with clinic.db.read() as session:
        cases = session.scalars(select(Case).where(Case.id.in_({row.case_id for row in rows}))).all()
    return {case.id: case for case in show_cases(clinic, actor, cases)}


def _audited(clinic: Clinic, actor: Actor, report: ImportReport) -> ImportReport:
    shown = {row.case_id for row in report.rows if report.dry_run or not row.effect.records}
    for some in in_parts(shown, _AUDITED_AT_A_TIME):
        audit_reads(clinic, actor, some, action="case.listed")
    return report


def _refuse_unmatched(steps: Sequence[Step], options: ImportOptions, outcome: str) -> None:
    if options.keep_unmatched or not (entries := [step.entry for step in steps if step.needs_person]):
        return
    count = "1 row has a problem" if len(entries) == 1 else f"{len(entries)} rows have problems"
    refusal = Invalid(f"{outcome}: {count}.", code="bad_rows", field="file")
    by_row = [
        FieldError(
            field=f"row {entry.row.line}",
            message=" ".join(filter(None, (entry.doubt, entry.mismatch))) or _ALREADY_WAITS,
        )
        for entry in entries[:_MOST_PROBLEMS]
    ]
    refusal.fields = [*refusal.fields, *by_row]
    raise refusal


def _report(clinic: Clinic, columns: ColumnsView, steps: Sequence[Step], *, dry_run: bool) -> ImportReport:
    rows = [_imported(step, step.decision) for step in steps if step.decision]
    unmatched = [step for step in steps if not step.decision]
    with clinic.db.read() as session:
        missed = set(session.scalars(select(Case.id).where(Case.missed_at.is_not(None))))
        kept = select(LaboratoryRow.id, LaboratoryRow.said, LaboratoryRow.gravity)
        known_ids = (step.known.id for step in unmatched if step.known)
        earlier = {
            row_id: UnmatchedRow.fields_of(said) | {"gravity": gravity}
            for row_id, said, gravity in rows_with(session, kept, LaboratoryRow.id, known_ids)
            if said
        }
    return ImportReport(
        dry_run=dry_run,
        columns=columns,
        recorded=sum(step.records for step in steps),
        missed_cancers=list(dict.fromkeys(row.case_id for row in rows if row.case_id in missed)),
        rows=rows,
        unmatched=[_unmatched(step, earlier) for step in unmatched],
    )


def _imported(step: Step, decision: Decision) -> ImportedRow:
    entry, case = step.entry, decision.case
    found = entry.report or decision.result
    return ImportedRow(
        row=entry.row.line,
        patient_identifier=case.identifier,
        site_in_file=entry.site,
        wording=entry.found.wording,
        diagnosis=found.diagnosis if found else None,
        invasion=found.invasion if found else None,
        breslow_mm=found.breslow_mm if found else None,
        margins=found.margins if found else None,
        case_id=case.id,
        case_created_at=case.created_at,
        lesion_id=case.lesion_id,
        lesion_number=case.number,
        label=case.label,
        site=case.site,
        side=case.side,
        effect=decision.effect,
    )


def _unmatched(step: Step, earlier: dict[UUID, dict[str, object]]) -> UnmatchedRow:
    entry, known = step.entry, step.known
    stored = earlier.get(known.id) if known else None
    return UnmatchedRow.model_validate(
        (stored or UnmatchedRow.fields_of(entry.said()) | {"gravity": entry.gravity})
        | {
            "row": entry.row.line,
            "id": known.id if known and stored else step.row_id,
            "status": known.status if known and stored else RowStatus.WAITING,
            "case_id": step.case.id if step.case else None,
        }
    )
