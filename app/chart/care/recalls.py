"""A recall ends when the lesion is seen again."""

from datetime import date

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import lock_related
from app.chart.cases.models import Case
from app.chart.changes import record_change
from app.platform.storage.tables import now


def meet_recalls(session: Session, actor: Actor, visit: Case) -> None:
    """End the recalls of the lesion's earlier cases, if `visit` has a plan or comes late enough."""
    recalled = Case.lesion_id == visit.lesion.id, Case.recall_on.is_not(None)
    for earlier in lock_related(session, *recalled, Case.created_at < visit.created_at):
        if visit.plan or _past_halfway(earlier, now().date()):
            earlier.recall_met_by_id = visit.id
            record_change(session, actor, earlier, "case.recall_met")


def _past_halfway(case: Case, today: date) -> bool:
    """A second photo soon after the plan is not the visit that the plan asked for."""
    planned_on = case.plans[-1].created_at.date()
    return case.recall_on is not None and today - planned_on >= case.recall_on - today
