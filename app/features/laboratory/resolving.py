"""What a person does with an unmatched result: gives it a case or a diagnosis, or dismisses it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.changes import changing
from app.chart.histology.results import add_checked_result
from app.chart.schemas.histology import NewHistology
from app.features.laboratory.effects import decide, holds
from app.features.laboratory.matching import Mismatch, case_for
from app.features.laboratory.models import LaboratoryRow, RowStatus, Said, unmatched_rows
from app.features.laboratory.records import Records
from app.features.laboratory.schemas import Dismissal, Resolution, UnmatchedResult
from app.features.laboratory.sheet import gravity_of, report_of
from app.features.laboratory.unmatched import find_row, read_unmatched
from app.features.laboratory.wordings import of_wording
from app.platform.clinic import Clinic
from app.platform.errors import AppError, Conflict, Invalid
from app.platform.storage.tables import now
from ml.tables.pathology.reading import Reading, mentions_cancer, with_remarks

_MEASURES = {"invasion", "breslow_mm", "margins"}


def resolve(clinic: Clinic, actor: Actor, *, result_id: UUID, new: Resolution) -> UnmatchedResult:
    """Records the result if it now has a case and a diagnosis. An answer also settles rows worded alike."""
    with clinic.db.read() as session:
        row = _waiting(find_row(session, actor, result_id))
    assert row.said is not None
    reading = _reading(row.said, new)
    said, is_news = (
        row.said.model_copy(update={"reading": reading, "doubt": None}),
        reading != row.said.reading,
    )
    if not (is_news or new.case_id or row.case_id):
        raise Invalid("Choose the case that this result belongs to.", field="case_id")
    # That one "melanoma not excluded" proved benign says nothing of the next.
    is_safe = reading.diagnosis.is_cancer or not mentions_cancer(said.wording)
    remember = is_news and row.question is not None and (is_safe if new.remember is None else new.remember)
    _settle(clinic, actor, row, said, new, remember=remember)
    if remember and (answer := of_wording(said)):
        _answer_alike(clinic, actor, row, answer)
    return read_unmatched(clinic, actor, result_id=result_id)


def dismiss(clinic: Clinic, actor: Actor, *, result_ids: Collection[UUID], dismissal: Dismissal) -> None:
    with clinic.db.write() as session:
        for result_id in sorted(set(result_ids)):  # in one order, so that two people cannot deadlock
            row = _waiting(find_row(session, actor, result_id, lock=True))
            row.status, row.reason = RowStatus.DISMISSED, dismissal.reason
            _sign(session, actor, row, "dismissed")


def restore(clinic: Clinic, actor: Actor, *, result_id: UUID) -> None:
    """Undoes a dismissal, or a match whose result has since been withdrawn."""
    with clinic.db.write() as session:
        row = find_row(session, actor, result_id, lock=True)
        if row.status is RowStatus.RECORDED and row.case_id:
            case = Records(session, actor, (), [row.case_id]).cases.get(row.case_id)
            specimens = (
                {each.specimen for each in case.results if each.id == row.result_id} if case else set()
            )
            if case is None or any(each.specimen in specimens for each in case.standing):
                raise Conflict("This result stands on its case. Withdraw it there first.", code="recorded")
            row.result_id = row.remembered_at = None
            assert row.said is not None
            row.said = row.said.model_copy(
                update={"mismatch": "It was withdrawn from its case.", "held": True}
            )
        row.status, row.reason, row.settled_by_id, row.settled_at = RowStatus.WAITING, None, None, None
        audit(session, actor, "unmatched_result.restored", subject_id=row.id)


def forget_answer(clinic: Clinic, actor: Actor, *, result_id: UUID) -> None:
    """The wording goes to a person again. Results already recorded stay."""
    with clinic.db.write() as session:
        question = find_row(session, actor, result_id).question
        answered = unmatched_rows(actor).where(LaboratoryRow.remembered_at.is_not(None))
        for row in session.scalars(answered.where(LaboratoryRow.question == question)):
            row.remembered_at = None
            audit(session, actor, "unmatched_result.answer_forgotten", subject_id=row.id)


def _waiting(row: LaboratoryRow) -> LaboratoryRow:
    if row.status is not RowStatus.WAITING:
        raise Conflict(f"This result has already been {row.status}.", code="already_settled")
    return row


def _reading(said: Said, new: Resolution) -> Reading:
    """The measures that were read stay, unless they are given anew or the diagnosis changes."""
    kept = said.reading if said.reading and new.diagnosis in (None, said.reading.diagnosis) else None
    if not (base := kept or (new.diagnosis and Reading((new.diagnosis,)))):
        raise Invalid("Choose a diagnosis.", field="diagnosis")
    reading = replace(base, **new.model_dump(include=_MEASURES & new.model_fields_set))
    try:
        report_of(reading, wording="", note="", specimen=None)
    except ValidationError as error:
        raise Invalid.from_pydantic(error.errors(), whole="diagnosis") from None
    return reading


def _settle(
    clinic: Clinic, actor: Actor, seen: LaboratoryRow, said: Said, new: Resolution, *, remember: bool
) -> None:
    case_id = new.case_id
    if case_id is None and said.specimen and (said.mismatch is None or new.amend or new.new_specimen):
        try:
            case_id = _case_that_fits(clinic, actor, said, new)
        except Mismatch as mismatch:
            said = said.model_copy(update={"mismatch": str(mismatch)})
    if case_id is None:
        with clinic.db.write() as session:
            _update(session, actor, seen, said, remember=remember)
        return
    assert said.reading is not None
    report = report_of(said.reading, wording=said.wording, note=said.note, specimen=said.specimen)
    with changing(clinic, actor, case_id) as (change, state):
        session, specimens = change.session, state.facts.specimens
        row = _update(session, actor, seen, said, remember=remember)
        # The case may have got this very result by hand, or from a corrected file.
        result = next((each.result for each in specimens if holds(each.result, report, said.specimen)), None)
        if result and state.evidence.awaits_specimen and not (new.amend or new.new_specimen):
            message = "The case has this result and awaits another. Record a further specimen, or dismiss it."
            raise Conflict(message, code="stale_histology")
        if new.new_specimen or result is None:
            amends = specimens[-1].result.id if new.amend and specimens else None
            entered = NewHistology(**dict(report), amends=amends, new_specimen=new.new_specimen)
            result = add_checked_result(change, state, entered)
        row.status, row.case_id, row.result_id = RowStatus.RECORDED, case_id, result.id
        _sign(session, actor, row, "matched", case_id=str(case_id))
        change.save()


def _case_that_fits(clinic: Clinic, actor: Actor, said: Said, new: Resolution) -> UUID:
    """As an import would decide it now. Raises Mismatch."""
    assert said.specimen is not None and said.reading is not None
    with clinic.db.read() as session:
        records = Records(session, actor, [said.specimen])
    case = case_for(records, said.specimen)
    if new.amend or new.new_specimen:
        return case.id
    report = report_of(said.reading, wording=said.wording, note=said.note, specimen=said.specimen)
    return decide(report, said.specimen, case, records.lesion_of(case), amend=False).case.id


def _update(
    session: Session, actor: Actor, seen: LaboratoryRow, said: Said, *, remember: bool
) -> LaboratoryRow:
    row = _waiting(find_row(session, actor, seen.id, lock=True))
    assert row.said is not None and said.reading is not None
    if row.said != seen.said:
        raise Conflict("Someone has just given this result a diagnosis. Look at it first.", code="changed")
    if row.said.reading != said.reading:
        row.remembered_at = now() if remember else None
        audit(session, actor, "unmatched_result.diagnosed", subject_id=row.id)
    row.said, row.gravity = said, gravity_of(said.reading)
    return row


def _answer_alike(clinic: Clinic, actor: Actor, answered: LaboratoryRow, answer: Reading) -> None:
    alike = unmatched_rows(actor).filter_by(question=answered.question, status=RowStatus.WAITING)
    with clinic.db.read() as session:
        rows = session.scalars(alike).all()
    for row in rows:
        if row.said and row.said.reading is None:
            reading = with_remarks(answer, row.said.note, "Note", is_note=True)
            if isinstance(reading, Reading):
                said = row.said.model_copy(update={"reading": reading, "doubt": None})
                with suppress(AppError):  # it goes on waiting
                    _settle(clinic, actor, row, said, Resolution(), remember=False)


def _sign(session: Session, actor: Actor, row: LaboratoryRow, what: str, **details: str) -> None:
    row.settled_by_id, row.settled_at = actor.id, now()
    audit(session, actor, f"unmatched_result.{what}", subject_id=row.id, **details)
