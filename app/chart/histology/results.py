"""Recording and listing results."""

from uuid import UUID

from sqlalchemy import Select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import lock_case, visible_cases
from app.chart.cases.models import Case
from app.chart.cases.progress import objection_to_result
from app.chart.cases.reading import show_cases
from app.chart.changes import record_change
from app.chart.histology.models import Histology, MissedCancer, stands
from app.chart.schemas.cases import CaseView
from app.chart.schemas.histology import NewHistology
from app.platform.clinic import Clinic
from app.platform.errors import Conflict
from app.platform.storage.paging import Page, Paging, fetch_page


def record_histology(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewHistology) -> CaseView:
    """A correction must name the result that it corrects, so that nobody replaces one unseen."""
    with clinic.db.write() as session:
        case = lock_case(session, actor, case_id)
        if new.amends != (case.histology and case.histology.id):
            problem = (
                "Only the result that stands can be amended." if new.amends else "This case has a result."
            )
            raise Conflict(f"{problem} Look at the case first.", code="stale_histology")
        if objection := objection_to_result(case, new.diagnosis):
            raise Conflict(objection, code="cancer_on_record", field="diagnosis")
        return add_result(session, actor, case, new)


def add_result(session: Session, actor: Actor, case: Case, new: NewHistology) -> CaseView:
    change = "withdrawn" if new.withdrawn else "amended" if case.histology else "recorded"
    case.histology_results.append(
        Histology(
            number=len(case.histology_results) + 1,
            recorded_by_id=actor.id,
            diagnosis=new.diagnosis,
            reported_on=new.reported_on,
            note=new.note,
        )
    )
    return record_change(session, actor, case, f"case.histology_{change}")


def list_results(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[CaseView]:
    return _newest_first(clinic, actor, visible_cases(actor).where(stands()), Histology, paging)


def list_missed_cancers(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[CaseView]:
    return _newest_first(clinic, actor, visible_cases(actor), MissedCancer, paging)


def _newest_first(
    clinic: Clinic, actor: Actor, cases: Select[Case], having: type[Histology | MissedCancer], paging: Paging
) -> Page[CaseView]:
    order = having.created_at, having.id
    with clinic.db.read() as session:
        found, cursor = fetch_page(session, cases.join(having), paging, order=order, descending=True)
    return Page[CaseView](items=show_cases(clinic, actor, found), next=cursor)
