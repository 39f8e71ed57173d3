"""What a result does to its case: adds a specimen, amends one, or repeats what is known."""

from datetime import datetime
from typing import NamedTuple

from app.chart.models import Histology
from app.chart.rules.specimens import answered_by
from app.chart.schemas.histology import HistologyReport
from app.features.laboratory.matching import Mismatch
from app.features.laboratory.records import Candidate, Recorded, first_day, last_day
from app.features.laboratory.schemas import Effect
from ml.tables.laboratory import Specimen

MAY_BE_NEW = "This result is on record, but another specimen is awaited, and no date says which this is."


class Decision(NamedTuple):
    effect: Effect
    case: Candidate
    result: Recorded | None = None  # the one that it repeats or amends


def decide(
    report: HistologyReport, specimen: Specimen, case: Candidate, lesion: list[Candidate], *, amend: bool
) -> Decision:
    """Raises Mismatch if the case has another result, or if the row may be either an old one or a new one."""
    names_its_case = specimen.case_id or specimen.external_id or specimen.case_date
    searched = [case] if names_its_case else [case, *(other for other in lesion if other is not case)]
    awaited_since = _awaited_since(specimen, case, lesion)
    for each in searched:
        for result in reversed(each.standing):
            if holds(result, report, specimen):
                if awaited_since and awaited_since > result.created_at and not report.reported_on:
                    raise Mismatch(MAY_BE_NEW)
                return Decision(Effect.ALREADY_RECORDED, each, result)
    for each in () if amend else searched:
        for result in each.results:
            if holds(result, report, specimen):
                return Decision(Effect.CORRECTED_SINCE, each, result)
    if not (standing := case.standing) or (awaited_since and not amend):
        return Decision(Effect.ADDED, case)
    if not amend:
        same = standing[-1].diagnosis == report.diagnosis
        differs = "report date, depth, margin or note" if same else "diagnosis"
        raise Mismatch(f"The case has a result with another {differs}. To replace it, choose to amend.")
    return Decision(Effect.AMENDED, case, standing[-1])


def decide_again(
    report: HistologyReport | None,
    specimen: Specimen | None,
    case: Candidate,
    result: Recorded,
    *,
    amend: bool,
) -> Decision:
    """For a row that an earlier import recorded as `result`."""
    latest = next(each for each in reversed(case.results) if each.specimen == result.specimen)
    if latest is result or (report and holds(latest, report, specimen)):
        return Decision(Effect.ALREADY_RECORDED, case, latest)
    if amend and report and latest.diagnosis:
        return Decision(Effect.AMENDED, case, latest)
    return Decision(Effect.CORRECTED_SINCE, case, result)


def holds(recorded: Recorded | Histology, new: HistologyReport, specimen: Specimen | None) -> bool:
    """Whether the new report says nothing that the record lacks."""
    if specimen and specimen.biopsy_date and specimen.biopsy_date > last_day(recorded.created_at):
        return False
    same_note = new.note.split() == recorded.note.split()
    # A record with no wording may have its depth and margins in its note alone.
    blank = (None,) if same_note and new.note and not recorded.wording else ()
    return (
        recorded.diagnosis == new.diagnosis
        and new.reported_on in (None, recorded.reported_on)
        and (same_note or not new.note)
        and (new.invasion is None or recorded.invasion in (None, new.invasion))
        and (new.breslow_mm is None or recorded.breslow_mm in (new.breslow_mm, *blank))
        and (new.margins is None or recorded.margins in (new.margins, *blank))
    )


def _awaited_since(specimen: Specimen, case: Candidate, lesion: list[Candidate]) -> datetime | None:
    """When the biopsy was planned that this specimen would answer, unless it was taken before that."""
    awaited = [position for position, each in enumerate(lesion) if each.biopsy_planned_at]
    position = answered_by(lesion.index(case), awaited, is_first=not case.standing)
    since = None if position is None else lesion[position].biopsy_planned_at
    return None if since and specimen.day and specimen.day < first_day(since) else since
