"""The cases that need a clinician, in lists by what they need."""

from collections.abc import Sequence
from datetime import date, timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

from pydantic import Field, TypeAdapter
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.access.accounts.actor import Actor
from app.chart.access import listed_cases
from app.chart.models import Case
from app.chart.reading import list_latest, show_cases
from app.chart.schemas.cases import CaseView
from app.chart.terms import CaseStatus, Need, Urgency
from app.platform.clinic import Clinic
from app.platform.schemas import Instant, View
from app.platform.storage.paging import Page, Paging, fetch_page
from app.platform.storage.tables import now

RECALL_NOTICE = timedelta(days=7)
MOST_COUNTED = 1000
_SHOWN_OF_EACH = 6


class Worklist(StrEnum):
    CANCERS = "cancers"
    PLANS = "plans"
    ANSWERS = "answers"
    RESULTS = "results"
    RETAKES = "retakes"
    RECALLS = "recalls"
    BIOPSIES = "biopsies"
    REFERRALS = "referrals"


class WorkFilter(Paging):
    mine: bool = Field(False, description="Only cases that the caller created.")


class WorkSummary(View):
    name: Worklist
    count: int = Field(description=f"Counting stops at {MOST_COUNTED}.")
    first: list[CaseView] = Field(description=f"The first {_SHOWN_OF_EACH} at most.")


_NEEDS = {
    Worklist.CANCERS: Need.CANCER_PLAN,
    Worklist.PLANS: Need.PLAN,
    Worklist.ANSWERS: Need.ANSWER,
    Worklist.RESULTS: Need.RESULT,
    Worklist.RETAKES: Need.RETAKE,
}
_Order = tuple[Sequence[InstrumentedAttribute[Any]], TypeAdapter[Any]]
_BY_URGENCY: _Order = (Case.urgency, Case.created_at, Case.id), TypeAdapter(tuple[Urgency, Instant, UUID])
_OTHER_ORDERS: dict[Worklist, _Order] = {
    Worklist.RECALLS: ((Case.recall_on, Case.id), TypeAdapter(tuple[date, UUID])),
    Worklist.BIOPSIES: ((Case.biopsy_planned_at, Case.id), TypeAdapter(tuple[Instant, UUID])),
}


def summarise_work(clinic: Clinic, actor: Actor, *, mine: bool = False) -> list[WorkSummary]:
    """Every list, the most pressing first."""
    where = WorkFilter(mine=mine, limit=_SHOWN_OF_EACH)
    with clinic.db.read() as session:
        counts = count_work(session, actor, mine=mine)
        firsts = {name: _fetch(session, actor, name, where)[0] for name in counts}
    cases = list({case for first in firsts.values() for case in first})
    shown = {view.id: view for view in show_cases(clinic, actor, cases)}
    return [
        WorkSummary(
            name=name, count=counts[name], first=[shown[case.id] for case in first if case.id in shown]
        )
        for name, first in firsts.items()
    ]


def count_work(session: Session, actor: Actor, *, mine: bool) -> dict[Worklist, int]:
    """Only a referrer has a list of what is with an expert."""
    names = [name for name in Worklist if actor.practice_id or name is not Worklist.REFERRALS]
    return {name: _count(session, _listed(actor, name, mine)) for name in names}


def list_work(clinic: Clinic, actor: Actor, *, name: Worklist, where: WorkFilter) -> Page[CaseView]:
    with clinic.db.read() as session:
        cases, cursor = _fetch(session, actor, name, where)
    return Page[CaseView](items=show_cases(clinic, actor, cases), next=cursor)


def list_feared_discharges(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[CaseView]:
    """Lesions discharged although cancer was feared or found, with no expert or histology to agree."""
    return list_latest(clinic, actor, by=Case.feared_discharge_at, paging=paging)


def _fetch(
    session: Session, actor: Actor, name: Worklist, where: WorkFilter
) -> tuple[list[Case], str | None]:
    order, key_type = _OTHER_ORDERS.get(name, _BY_URGENCY)
    return fetch_page(session, _listed(actor, name, where.mine), where, order=order, key_type=key_type)


def _count(session: Session, cases: Select[Case]) -> int:
    counted = cases.with_only_columns(Case.id).limit(MOST_COUNTED).subquery()
    return session.scalars(select(func.count()).select_from(counted)).one()


def _listed(actor: Actor, name: Worklist, mine: bool) -> Select[Case]:
    cases = listed_cases(actor).where(_belongs_on(name))
    if actor.practice_id and name is Worklist.PLANS:  # the expert decides first
        cases = cases.where(Case.status != CaseStatus.AWAITING_REVIEW)
    return cases.where(Case.created_by_id == actor.id) if mine else cases


def _belongs_on(name: Worklist) -> ColumnElement[bool]:
    if name is Worklist.RECALLS:
        return Case.recall_on <= now().date() + RECALL_NOTICE
    if name is Worklist.BIOPSIES:
        return Case.biopsy_planned_at.is_not(None)
    if name is Worklist.REFERRALS:
        return Case.status == CaseStatus.AWAITING_REVIEW
    return Case.need == _NEEDS[name]
