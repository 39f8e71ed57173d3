"""The cases waiting for an expert."""

import hashlib
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, ScalarSelect, Select, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.access import visible_cases
from app.chart.models import Case, Referral
from app.chart.review.blind import ReviewedCase, show_to_reviewer
from app.chart.schemas.review import QueueCounts, QueueFilter, QueuePart, QueueSelection
from app.chart.terms import Urgency
from app.platform.clinic import Clinic
from app.platform.errors import Invalid
from app.platform.schemas import Instant
from app.platform.storage.paging import Page, fetch_page
from app.platform.storage.tables import now

MOST_COUNTED = 1000
_QUEUE_KEY = TypeAdapter(tuple[Urgency, Instant, UUID])


def list_queue(clinic: Clinic, actor: Actor, *, where: QueueFilter) -> Page[ReviewedCase]:
    """Most urgent first, then longest waiting. A claimed case stays listed until it has a verdict."""
    with clinic.db.read() as session:
        cases, cursor = _fetch(session, actor, where)
    return Page[ReviewedCase](items=show_to_reviewer(clinic, actor, cases, blind=actor.blind), next=cursor)


def queue_version(clinic: Clinic, actor: Actor, *, where: QueueFilter) -> str:
    """Changes with this page of the queue. It shows no case, so an open page can ask unaudited."""
    with clinic.db.read() as session:
        rows = [(case.id, case.updated_at) for case in _fetch(session, actor, where)[0]]
    return hashlib.sha256(repr((rows, count_queue(clinic, actor))).encode()).hexdigest()[:16]


def count_queue(clinic: Clinic, actor: Actor) -> QueueCounts:
    parts = {"waiting": QueueSelection()}
    parts |= {part.value: QueueSelection(only=part) for part in QueuePart}
    parts |= {urgency.value: QueueSelection(urgency=urgency) for urgency in Urgency}
    parts = {name: part for name, part in parts.items() if not (actor.blind and _tells_of_model(part))}
    with clinic.db.read() as session:
        counts = select(*(_count(actor, part).label(name) for name, part in parts.items()))
        return QueueCounts.model_validate(session.execute(counts).one())


def waiting_cases(actor: Actor, where: QueueSelection) -> Select[Case]:
    if actor.blind and _tells_of_model(where):
        raise Invalid("This filter would give the model away, and you chose to answer first.", code="blind")
    cases = visible_cases(actor).join(Case.referrals).where(*_conditions(actor, where))
    return cases.where(Case.practice_id == where.practice_id) if where.practice_id else cases


def queue_order(where: QueueSelection) -> tuple[InstrumentedAttribute[Any], ...]:
    waited = Referral.due_at if where.only is QueuePart.OVERDUE else Referral.created_at
    return Referral.urgency, waited, Referral.id


def unclaimed() -> ColumnElement[bool]:
    return or_(held_by_nobody(Referral.claimant_id), Referral.claim_expires_at <= now())


def held_by_nobody(account_id: InstrumentedAttribute[UUID | None]) -> ColumnElement[bool]:
    """Someone who has been disabled, or is no longer a reviewer, holds nothing."""
    return or_(account_id.is_(None), account_id.not_in(select(Account.id).where(Account.can_review)))


def _fetch(session: Session, actor: Actor, where: QueueFilter) -> tuple[list[Case], str | None]:
    return fetch_page(
        session, waiting_cases(actor, where), where, order=queue_order(where), key_type=_QUEUE_KEY
    )


def _tells_of_model(where: QueueSelection) -> bool:
    return where.urgency is not None or where.only is QueuePart.SECOND_READS


def _conditions(actor: Actor, where: QueueSelection) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = [Referral.answered_at.is_(None)]
    if where.urgency:
        conditions.append(Referral.urgency == where.urgency)
    if where.assignee_id:
        conditions.append(Referral.assignee_id == where.assignee_id)
    match where.only:
        case QueuePart.OVERDUE:
            # Naming every urgency lets the index seek to the overdue cases of each.
            conditions += [] if where.urgency else [Referral.urgency.in_(Urgency)]
            conditions.append(Referral.due_at < now())
        case QueuePart.UNCLAIMED:
            conditions.append(unclaimed())
        case QueuePart.MINE:
            conditions += [Referral.claimant_id == actor.id, Referral.claim_expires_at > now()]
        case QueuePart.ASSIGNED:
            conditions.append(Referral.assignee_id == actor.id)
        case QueuePart.SECOND_READS:
            conditions.append(Referral.second_read == True)  # noqa: E712 (IS TRUE would not use the index)
    return conditions


def _count(actor: Actor, where: QueueSelection) -> ScalarSelect[int]:
    # Only a narrowed key needs each referral's case looked up.
    waiting = waiting_cases(actor, where) if actor.is_narrowed else select().where(*_conditions(actor, where))
    # The order keeps Postgres on the list's index, where the limit ends the work.
    first = waiting.with_only_columns(Referral.urgency).order_by(*queue_order(where))
    return select(func.count()).select_from(first.limit(MOST_COUNTED).subquery()).scalar_subquery()
