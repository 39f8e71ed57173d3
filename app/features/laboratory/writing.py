"""Carrying out an import a few rows at a time, so that the clinic's work goes on."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID, uuid4

from sqlalchemy import delete, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.changes import Change
from app.chart.histology.results import add_result
from app.chart.locks import lesions_of, lock_lesions
from app.chart.models import Case
from app.features.laboratory.effects import Decision
from app.features.laboratory.matching import Mismatch
from app.features.laboratory.models import Gravity, LaboratoryRow, RowStatus, RunningImport, unmatched_rows
from app.features.laboratory.planning import Step, check_amendment, decide_step
from app.features.laboratory.records import Records, in_parts
from app.features.laboratory.schemas import Effect, ImportOptions, Progress
from app.features.laboratory.wordings import question_digest
from app.platform.clinic import Clinic
from app.platform.outbox.alerts import AlertKind, raise_alert
from app.platform.storage.tables import now

_WRITTEN_AT_A_TIME = 200  # every other change waits for these
_PAUSE_SECONDS = 0.005  # or SQLite's one writer would be taken again before anyone waiting had woken
_LONGEST_IMPORT = timedelta(minutes=15)  # one that has run longer died with its server
_ERASED = "The case has just been erased."
# The same file may be being imported at this moment.
_KEEP = {
    "sqlite": sqlite.insert(LaboratoryRow).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(LaboratoryRow).on_conflict_do_nothing(),
}


def read_progress(clinic: Clinic, actor: Actor) -> Progress | None:
    """Of the actor's latest import, while it writes."""
    theirs = select(RunningImport).filter_by(created_by_id=actor.id)
    alive = theirs.where(RunningImport.created_at > now() - _LONGEST_IMPORT)
    with clinic.db.read() as session:
        running = session.scalar(alive.order_by(RunningImport.created_at.desc()).limit(1))
        return Progress.model_validate(running) if running else None


def _order_of_writing(step: Step) -> tuple[object, ...]:
    """Cancers first. Like cases change the same columns, so the database gets them as one statement."""
    assert step.case is not None
    is_cancer = step.entry.gravity is Gravity.CANCER
    return not is_cancer, step.case.status, step.case.standing_code, step.case.created_at


class Writer:
    def __init__(self, clinic: Clinic, actor: Actor, *, file_sha256: str, options: ImportOptions) -> None:
        self._clinic, self._actor, self._file_sha256, self._options = clinic, actor, file_sha256, options
        self._id = uuid4()

    def write(self, steps: Sequence[Step]) -> None:
        """Changes the steps whose case has changed since they were planned."""
        recording = sorted((step for step in steps if step.records), key=_order_of_writing)
        with self._running(sum(step.records or not step.known for step in steps)):
            self._drop_misread_rows({step.entry.key for step in steps})
            for some in in_parts(recording, _WRITTEN_AT_A_TIME):
                self._record(some)
            for step in steps:
                if step.repeats and step.repeats.decision is None:
                    step.leave_to_person(step.repeats.entry.mismatch)
            keep = self._options.keep_unmatched
            rest = [step for step in steps if not (step.records or step.known) and (step.decision or keep)]
            for some in in_parts(rest, _WRITTEN_AT_A_TIME):
                self._keep(some)

    @contextmanager
    def _running(self, total: int) -> Iterator[None]:
        with self._clinic.db.write() as session:
            session.add(RunningImport(id=self._id, created_by_id=self._actor.id, done=0, total=total))
        try:
            yield
        finally:
            over = (RunningImport.id == self._id) | (RunningImport.created_at < now() - _LONGEST_IMPORT)
            with self._clinic.db.write() as session:
                session.execute(delete(RunningImport).where(over))

    @contextmanager
    def _turn(self, rows: int) -> Iterator[Session]:
        time.sleep(_PAUSE_SECONDS)
        with self._clinic.db.write() as session:
            yield session
            progress = update(RunningImport).filter_by(id=self._id).values(done=RunningImport.done + rows)
            session.connection().execute(progress)

    def _drop_misread_rows(self, keys: set[str]) -> None:
        """The same file with its columns corrected replaces the rows that it left waiting."""
        waiting = unmatched_rows(self._actor).filter_by(
            status=RowStatus.WAITING, file_sha256=self._file_sha256
        )
        with self._clinic.db.write() as session:
            for row_id, key in session.execute(
                waiting.with_only_columns(LaboratoryRow.id, LaboratoryRow.key)
            ).all():
                if key not in keys:
                    session.execute(delete(LaboratoryRow).filter_by(id=row_id, status=RowStatus.WAITING))
                    audit(session, self._actor, "unmatched_result.read_again", subject_id=row_id)

    def _record(self, steps: Sequence[Step]) -> None:
        with self._turn(len(steps)) as session:
            change = Change(session, self._actor, lesions_of([step.case.id for step in steps if step.case]))
            self._decide_again_if_changed(change, steps)
            rows = []
            for step in steps:
                if step.decision and step.records and step.entry.report:
                    case, amended = change.state_of(step.decision.case.id).case, step.decision.result
                    result = add_result(
                        change, case, step.entry.report, amending=amended.specimen if amended else None
                    )
                    rows.append(self._row(step, RowStatus.RECORDED, case.id, result.id))
            change.save()
            self._insert(session, rows)

    def _decide_again_if_changed(self, change: Change, steps: Sequence[Step]) -> None:
        """Someone may have recorded a result, or moved or erased a case, since the rows were planned."""
        planned = {step: step.case for step in steps if step.case}
        stale = {
            step: case
            for step, case in planned.items()
            if case.id not in change.cases or change.cases[case.id].updated_at != case.updated_at
        }
        if not stale:
            return
        records = Records(change.session, self._actor, (), [case.id for case in stale.values()])
        for step, case in stale.items():
            try:
                step.case = records.cases.get(case.id)
                if step.case is None:
                    raise Mismatch(_ERASED)
                if step.case.lesion_id != case.lesion_id:
                    raise Mismatch("The case has just been moved to another lesion.")
                decide_step(step, records, amend=self._options.amend)
                if step.decision and step.decision.effect is Effect.AMENDED:
                    check_amendment(step, change.state_of(case.id))
            except Mismatch as mismatch:
                step.leave_to_person(mismatch)

    def _keep(self, steps: Sequence[Step]) -> None:
        """The rows that record nothing: those that the chart already holds, and those that must wait."""
        with self._turn(len(steps)) as session:
            cases = {step: step.decision.case if step.decision else step.case for step in steps}
            case_ids = [case.id for case in cases.values() if case]
            lock_lesions(session, lesions_of(case_ids))
            present = set(session.scalars(select(Case.id).where(Case.id.in_(case_ids))))
            rows = [
                self._known(step, step.decision) if step.decision else self._waiting(session, step)
                for step, case in cases.items()
                if step.entry.mismatch != _ERASED and (case is None or case.id in present)
            ]
            self._insert(session, rows)
            if any(row.get("gravity") in (Gravity.CANCER, Gravity.MAY_BE_CANCER) for row in rows):
                raise_alert(session, AlertKind.UNMATCHED_CANCER, None)

    def _known(self, step: Step, decision: Decision) -> dict[str, object]:
        return self._row(
            step, RowStatus.RECORDED, decision.case.id, decision.result.id if decision.result else None
        )

    def _waiting(self, session: Session, step: Step) -> dict[str, object]:
        entry, step.row_id = step.entry, uuid4()
        question = entry.found.question if entry.doubt else None
        audit(session, self._actor, "unmatched_result.added", subject_id=step.row_id)
        return self._row(step, RowStatus.WAITING, step.case.id if step.case else None, None) | {
            "id": step.row_id,
            "patient_key": step.patient_key,
            "said": entry.said(),
            "gravity": entry.gravity,
            "question": question and question_digest(self._actor, question),
        }

    def _row(
        self, step: Step, status: RowStatus, case_id: UUID | None, result_id: UUID | None
    ) -> dict[str, object]:
        return {
            "id": uuid4(),
            "created_at": now(),
            "created_by_id": self._actor.id,
            "key": step.entry.key,
            "file_sha256": self._file_sha256,
            "status": status,
            "case_id": case_id,
            "result_id": result_id,
            **dict.fromkeys(("patient_key", "said", "gravity", "question")),
        }

    @staticmethod
    def _insert(session: Session, rows: list[dict[str, object]]) -> None:
        if rows:
            connection = session.connection()
            connection.execute(_KEEP[connection.dialect.name], rows)
