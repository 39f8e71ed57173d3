"""A recall ends when the lesion is seen again."""

from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.actor import Actor
from app.cases.changes import record_change
from app.cases.models import Case
from app.storage.tables import now


def meet_recalls(session: Session, actor: Actor, visit: Case) -> None:
    """End the recalls of the lesion's earlier cases, if `visit` has a plan or comes late enough."""
    recalled = select(Case.id).where(Case.lesion_id == visit.lesion.id, Case.recall_on.is_not(None))
    recalled = recalled.where(Case.created_at < visit.created_at).order_by(Case.created_at.desc())
    for case_id in session.scalars(recalled.with_for_update()).all():
        earlier = session.get_one(Case, case_id)
        if visit.plan or _past_halfway(earlier, now().date()):
            earlier.recall_met_by_id = visit.id
            record_change(session, actor, earlier, "case.recall_met")


def _past_halfway(case: Case, today: date) -> bool:
    """A second photo soon after the plan is not the visit that the plan asked for."""
    planned_on = case.plans[-1].created_at.date()
    return case.recall_on is not None and today - planned_on >= case.recall_on - today
