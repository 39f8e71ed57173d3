"""Turnaround, and what is waiting, for each practice and each reviewer."""

from collections import Counter, defaultdict
from typing import Any
from uuid import UUID

from pydantic import Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.access.accounts.models import Account, Practice, User
from app.chart.models import Case, Referral, Verdict
from app.features.dashboard.activity import MINUTES_WAITED
from app.features.dashboard.period import Period
from app.features.dashboard.schemas import DashboardQuery
from app.features.dashboard.statistics import Share, quantile
from app.platform.clinic import Clinic
from app.platform.schemas import View
from app.platform.storage.tables import now

Key = InstrumentedAttribute[Any]


class Load(View):
    id: UUID | None = Field(description="Null for the clinic's own cases, or for those assigned to nobody.")
    name: str | None
    waiting: int = Field(description="Now. A reviewer's are those assigned to them.")
    overdue: int
    on_time: Share = Field(description="Of the referrals answered in the period.")
    median_minutes: int | None
    ninetieth_percentile_minutes: int | None


class Workload(View):
    practices: list[Load] = Field(description="Empty while the clinic has no practice.")
    reviewers: list[Load]


def read_workload(clinic: Clinic, *, query: DashboardQuery) -> Workload:
    answered = (
        select().select_from(Referral).where(Period.ending_today(query.days).holds(Referral.answered_at))
    )
    waiting = select().select_from(Referral).where(Referral.answered_at.is_(None))
    first = (Verdict.referral_id == Referral.id) & (Verdict.created_at == Referral.answered_at)
    with clinic.db.read() as session:
        practices = dict(session.execute(select(Practice.id, Practice.name)).all())
        accounts = dict(session.execute(select(Account.id, Account.name)).all())
        by_practice = practices and _loads(
            session,
            practices,
            [*practices],
            answered=(answered.join(Case), Case.practice_id),
            waiting=(waiting.join(Case), Case.practice_id),
        )
        by_reviewer = _loads(
            session,
            accounts,
            list(session.scalars(select(User.id).where(User.can_review))),
            answered=(answered.join(Verdict, first), Verdict.reviewer_id),
            waiting=(waiting, Referral.assignee_id),
        )
    return Workload(practices=by_practice or [], reviewers=by_reviewer)


def _loads(
    session: Session,
    names: dict[UUID, str],
    even_if_idle: list[UUID],
    *,
    answered: tuple[Select[()], Key],
    waiting: tuple[Select[()], Key],
) -> list[Load]:
    """The most overdue first."""
    minutes, on_time = defaultdict[Any, Counter[int]](Counter), Counter[Any]()
    referrals, key = answered
    punctual = func.count().filter(Referral.answered_at <= Referral.due_at)
    groups = referrals.add_columns(key, MINUTES_WAITED, func.count(), punctual).group_by(key, MINUTES_WAITED)
    for whose, wait, answers, in_time in session.execute(groups):
        minutes[whose][wait] += answers
        on_time[whose] += in_time
    referrals, key = waiting
    groups = referrals.add_columns(key, func.count(), func.count().filter(Referral.due_at < now())).group_by(
        key
    )
    now_waiting = {whose: counts for whose, *counts in session.execute(groups)}
    loads = (
        Load(
            id=whose,
            name=names.get(whose),
            **dict(zip(("waiting", "overdue"), now_waiting.get(whose, (0, 0)), strict=True)),
            on_time=Share.of(on_time[whose], minutes[whose].total()),
            median_minutes=quantile(minutes[whose], 0.5),
            ninetieth_percentile_minutes=quantile(minutes[whose], 0.9),
        )
        for whose in {*even_if_idle, *minutes, *now_waiting}
    )
    return sorted(loads, key=lambda load: (-load.overdue, (load.name or "").casefold()))
