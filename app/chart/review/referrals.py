"""Asking for an expert."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.changes import Change, changing, refuse_if_withdrawn
from app.chart.models import Case, ReviewRequest
from app.chart.schemas.cases import CaseView
from app.chart.schemas.review import NewReferral
from app.platform.clinic import Clinic


def refer_case(clinic: Clinic, actor: Actor, *, case_id: UUID, new: NewReferral) -> CaseView:
    """A case already in the queue gains the question."""
    with changing(clinic, actor, case_id) as (change, state):
        request_review(change, refuse_if_withdrawn(state).case, question=new.question)
        return change.record(state.case, "case.referred")


def request_review(change: Change, case: Case, *, question: str = "", second_read: bool = False) -> None:
    request = ReviewRequest(author_id=change.actor.id, question=question, second_read=second_read)
    change.add(case.review_requests, request)
