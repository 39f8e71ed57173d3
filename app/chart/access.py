"""Which cases a caller may reach. Every query for cases starts here."""

from uuid import UUID

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.models import Case
from app.platform.errors import NotFound


def visible_cases(actor: Actor) -> Select[Case]:
    cases = select(Case)
    return cases.where(Case.created_by_id == actor.id) if actor.own_cases_only else cases


def may_know(actor: Actor, author_id: UUID) -> bool:
    """`visible_cases`, for a case or statement that is already in hand."""
    return not actor.own_cases_only or author_id == actor.id


def find_case(session: Session, actor: Actor, case_id: UUID) -> Case:
    """The row alone, without its facts."""
    if case := session.scalar(visible_cases(actor).where(Case.id == case_id)):
        return case
    raise no_such_case()


def no_such_case() -> NotFound:
    return NotFound("There is no such case.")
