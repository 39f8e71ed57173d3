"""What importing each row would do, worked out before anything is written."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.histology.results import objection_to_amending
from app.chart.loading import load_charts
from app.chart.models import identity_key
from app.chart.rules.state import CaseState
from app.features.laboratory.effects import MAY_BE_NEW, Decision, decide, decide_again
from app.features.laboratory.matching import Mismatch, case_for
from app.features.laboratory.models import LaboratoryRow, RowStatus, visible_rows
from app.features.laboratory.records import Candidate, Records, rows_with
from app.features.laboratory.schemas import Effect, ImportOptions
from app.features.laboratory.sheet import Entry
from ml.tables.laboratory import Specimen


class Known(NamedTuple):
    """A row that an earlier import held."""

    id: UUID
    key: str
    file_sha256: str
    created_at: datetime
    status: RowStatus
    case_id: UUID | None
    result_id: UUID | None


@dataclass(slots=True, eq=False)
class Step:
    """A row with its decision. With none it needs a person, unless it is known to have been dismissed."""

    entry: Entry
    known: Known | None = None
    case: Candidate | None = None
    decision: Decision | None = None
    patient_key: str | None = None
    repeats: "Step | None" = None  # an earlier row of the file that says the same of the same case
    row_id: UUID | None = None  # once it is kept as an unmatched result

    @property
    def records(self) -> bool:
        return self.decision is not None and self.decision.effect.records

    @property
    def needs_person(self) -> bool:
        return self.decision is None and not (self.known and self.known.status is RowStatus.DISMISSED)

    def leave_to_person(self, why: object) -> None:
        """A row that was recorded once has nothing to wait for: its correction simply stays."""
        if self.known and self.known.status is RowStatus.RECORDED and self.case:
            self.decision = Decision(Effect.CORRECTED_SINCE, self.case)
        else:
            self.decision, self.entry.mismatch = None, str(why)


def plan_import(
    session: Session, actor: Actor, entries: Sequence[Entry], *, file_sha256: str, options: ImportOptions
) -> list[Step]:
    known = _known_rows(session, actor, entries, file_sha256)
    specimens = [entry.specimen for entry in entries if entry.specimen]
    specimens += [
        Specimen(patient=entry.patient) for entry in entries if not entry.specimen and entry.patient
    ]
    records = Records(session, actor, specimens, filter(None, (row.case_id for row in known.values())))
    steps, held = [Step(entry, known.get(entry.key)) for entry in entries], set(options.hold)
    for step in steps:
        try:
            _match(step, records, file_sha256)
            decide_step(step, records, amend=options.amend)
        except Mismatch as mismatch:
            step.leave_to_person(mismatch)
    for step in steps:
        if step.entry.row.line in held and (step.records or step.decision is None):
            if not step.known:
                step.case, step.entry.held = None, True
            step.leave_to_person("Whoever imported the file left this row to be matched by hand.")
    _settle_rivals(steps)
    _check_amendments(session, [step for step in steps if _undoes_cancer(step)])
    for step in steps:
        if step.decision is None:
            step.patient_key = _patient_key(step.entry, records)
    return steps


def decide_step(step: Step, records: Records, *, amend: bool) -> None:
    """For a row that has its case. Raises Mismatch."""
    entry, known, case = step.entry, step.known, step.case
    if case is None:
        return
    if known and known.status is RowStatus.RECORDED:
        result = next((each for each in case.results if each.id == known.result_id), None)
        step.decision = (
            decide_again(entry.report, entry.specimen, case, result, amend=amend)
            if result
            else Decision(Effect.ALREADY_RECORDED, case)
        )
    elif not known and entry.report and entry.specimen:
        step.decision = decide(entry.report, entry.specimen, case, records.lesion_of(case), amend=amend)


def check_amendment(step: Step, state: CaseState) -> None:
    """Raises Mismatch if the chart would refuse it."""
    amended, report = step.decision and step.decision.result, step.entry.report
    for specimen in state.facts.specimens:
        is_amended = amended and specimen.result.id == amended.id
        if is_amended and report and (objection := objection_to_amending(state, specimen, report)):
            raise Mismatch(objection)


def _known_rows(
    session: Session, actor: Actor, entries: Sequence[Entry], file_sha256: str
) -> dict[str, Known]:
    """For each key this file's own row, or else the latest."""
    query = visible_rows(actor).with_only_columns(*(getattr(LaboratoryRow, name) for name in Known._fields))
    rows = map(Known._make, rows_with(session, query, LaboratoryRow.key, (entry.key for entry in entries)))
    in_order = sorted(rows, key=lambda row: (row.file_sha256 == file_sha256, row.created_at))
    return {row.key: row for row in in_order}


def _match(step: Step, records: Records, file_sha256: str) -> None:
    known, specimen = step.known, step.entry.specimen
    if known and known.status is not RowStatus.WAITING and known.file_sha256 != file_sha256:
        # With no date, the same words in another file may report the next specimen.
        waits = records.named_by(specimen) if specimen and not specimen.day else []
        if any(each.biopsy_planned_at and each.biopsy_planned_at > known.created_at for each in waits):
            step.known = None
            raise Mismatch(MAY_BE_NEW)
    if known is None:
        step.case = case_for(records, specimen) if specimen else None
    elif known.status is RowStatus.RECORDED:
        step.case = records.cases.get(known.case_id) if known.case_id else None
        if step.case is None:
            raise Mismatch("The row was recorded on a case that you cannot see.")


def _settle_rivals(steps: Sequence[Step]) -> None:
    """Rows that give one case different results all wait, so that a benign one never goes in alone."""
    by_case: dict[UUID, list[Step]] = defaultdict(list)
    for step in steps:
        if step.case and (step.records or step.decision is None):
            by_case[step.case.id].append(step)
    for first, *others in by_case.values():
        if first.decision and all(other.records and _says_same(first.entry, other.entry) for other in others):
            for other in others:
                other.repeats, other.decision = first, Decision(Effect.ALREADY_RECORDED, first.decision.case)
        elif others:
            for step, rival in ((first, others[0]), *((other, first) for other in others)):
                step.leave_to_person(f"Row {rival.entry.row.line} gives the same case another result.")


def _says_same(one: Entry, other: Entry) -> bool:
    if not (one.report and other.report and one.specimen and other.specimen):
        return False
    return (
        one.report.model_dump(exclude={"wording"}) == other.report.model_dump(exclude={"wording"})
        and one.specimen.biopsy_date == other.specimen.biopsy_date
        and one.specimen.place.could_be(other.specimen.place)
    )


def _undoes_cancer(step: Step) -> bool:
    amended, reading = step.records and step.decision and step.decision.result, step.entry.reading
    was = amended.diagnosis if amended else None
    return bool(was and was.is_cancer and reading and not reading.diagnosis.is_cancer)


def _check_amendments(session: Session, steps: Collection[Step]) -> None:
    for step in steps:
        assert step.case is not None
        try:
            check_amendment(step, load_charts(session, [step.case.lesion_id]).derive()[step.case.id])
        except Mismatch as mismatch:
            step.leave_to_person(mismatch)


def _patient_key(entry: Entry, records: Records) -> str | None:
    """Whose erasure must delete the row. The table may leave out the issuer, or name only a case."""
    specimen = entry.specimen or Specimen(patient=entry.patient)
    if specimen.patient:
        issuers = {issuer for _, issuer in records.patients_meant(specimen)}
        issuer = issuers.pop() if len(issuers) == 1 else specimen.issuer
        return identity_key(specimen.patient, issuer)
    owners = {(case.identifier, case.issuer) for case in records.named_by(specimen)}
    identifier, issuer = owners.pop() if len(owners) == 1 else (None, None)
    return identity_key(identifier, issuer) if identifier else None
