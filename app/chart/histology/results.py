"""Recording and listing histology."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.changes import Change, changing
from app.chart.models import Case, Histology
from app.chart.reading import list_latest
from app.chart.rules.facts import Specimen
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.schemas.histology import HistologyReport, NewHistology
from app.platform.clinic import Clinic
from app.platform.errors import Conflict
from app.platform.storage.paging import Page, Paging

_REPORTED = tuple(HistologyReport.model_fields)


def record_histology(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewHistology) -> CaseView:
    with changing(clinic, actor, case_id) as (change, state):
        add_checked_result(change, state, new)
        return change.view(change.save()[case_id])


def add_checked_result(change: Change, state: CaseState, new: NewHistology) -> Histology:
    """A correction must name the result that it corrects, so that nobody replaces one unseen."""
    specimens = state.facts.specimens
    amended = next((each for each in specimens if each.result.id == new.amends), None)
    if new.amends and not amended:
        message = "Only a result that stands can be amended. Look at the case first."
        raise Conflict(message, code="stale_histology")
    if specimens and not (amended or new.new_specimen or state.evidence.awaits_specimen):
        message = "This case has a result, and no other is awaited. Amend it, or record a new specimen."
        raise Conflict(message, code="stale_histology")
    if amended and (objection := objection_to_amending(state, amended, new)):
        raise Conflict(objection, code="cancer_on_record", field="diagnosis")
    return add_result(change, state.case, new, amending=amended.result.specimen if amended else None)


def objection_to_amending(state: CaseState, specimen: Specimen, new: HistologyReport) -> str | None:
    """A clear re-excision entered as an amendment would take the cancer off the record."""
    waits = state.evidence.timeline.awaited.values()
    undoes_cancer = specimen.diagnosis.is_cancer and new.diagnosis and not new.diagnosis.is_cancer
    if not (undoes_cancer and any(plan.created_at > specimen.received_at for plan in waits)):
        return None
    return (
        "A later specimen does not undo the cancer found earlier. Record it as a new specimen. "
        "If the earlier result was wrong, withdraw it first."
    )


def add_result(change: Change, case: Case, report: HistologyReport, *, amending: int | None) -> Histology:
    """`amending` is a specimen's number. A report with no diagnosis withdraws it."""
    results = case.histology_results
    result = Histology(
        number=len(results) + 1,
        specimen=amending or max((each.specimen for each in results), default=0) + 1,
        recorded_by_id=change.actor.id,
        **{name: getattr(report, name) for name in _REPORTED},
    )
    change.add(results, result)
    what = "recorded" if amending is None else "amended" if report.diagnosis else "withdrawn"
    change.note(case, f"case.histology_{what}")
    return result


def list_results(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[CaseView]:
    return list_latest(clinic, actor, by=Case.diagnosed_at, paging=paging)


def list_missed_cancers(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[CaseView]:
    """One case for each lesion: the one that holds its histology."""
    return list_latest(clinic, actor, by=Case.missed_at, paging=paging)
