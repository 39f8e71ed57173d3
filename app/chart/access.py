"""The only ways to reach a case, so that no query forgets who is asking."""

from uuid import UUID

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.cases.models import Case
from app.platform.errors import Conflict, NotFound


def visible_cases(actor: Actor) -> Select[Case]:
    cases = select(Case)
    return cases.where(Case.created_by_id == actor.id) if actor.own_cases_only else cases


def find_case(session: Session, actor: Actor, case_id: UUID) -> Case:
    if case := session.scalar(visible_cases(actor).where(Case.id == case_id)):
        return case
    raise NotFound("There is no such case.")


def lock_case(session: Session, actor: Actor, case_id: UUID) -> Case:
    """Begin every change with this: it holds the case, and all under it, until the transaction ends."""
    session.execute(select(Case.id).where(Case.id == case_id).with_for_update())
    return find_case(session, actor, case_id)


def lock_related(session: Session, *which: ColumnElement[bool]) -> list[Case]:
    """The cases that a change to another one affects, whoever may see them. Never show these."""
    ids = select(Case.id).where(*which).order_by(Case.created_at.desc())
    return [session.get_one(Case, case_id) for case_id in session.scalars(ids.with_for_update()).all()]


def lock_as_assessed(session: Session, actor: Actor, case_id: UUID, assessment_id: UUID | None) -> Case:
    """For a change that rests on the assessment which the actor last saw, if they name one."""
    case = lock_case(session, actor, case_id)
    if assessment_id and assessment_id != case.latest.id:
        raise Conflict("This case has a new photo or new findings. Look at them first.", code="case_changed")
    return case
