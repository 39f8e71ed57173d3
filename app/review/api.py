from typing import Annotated
from uuid import UUID

from fastapi import Query

from app.cases.schemas import CaseView
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, Reviewer
from app.http.routing import api_router
from app.review import queue, referrals, verdicts
from app.review.schemas import NewReferral, NewVerdict, QueueFilter
from app.storage.paging import Page

router = api_router("Review")


@router.post("/cases/{case_id}/referrals", status_code=201)
def refer_case(clinic: ThisClinic, actor: Clinician, case_id: UUID, new: NewReferral) -> CaseView:
    """Ask an expert, whatever the outcome was."""
    return referrals.refer_case(clinic, actor, case_id=case_id, new=new)


@router.get("/queue")
def list_queue(clinic: ThisClinic, actor: Reviewer, where: Annotated[QueueFilter, Query()]) -> Page[CaseView]:
    """Cases waiting for an expert: most urgent first, then longest waiting."""
    return queue.list_queue(clinic, actor, where=where)


@router.post("/cases/{case_id}/claim")
def claim_case(clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> CaseView:
    """Hold the case for a while. 409 if someone else holds it."""
    return queue.claim_case(clinic, actor, case_id=case_id)


@router.delete("/cases/{case_id}/claim")
def release_case(clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> CaseView:
    return queue.release_case(clinic, actor, case_id=case_id)


@router.post("/cases/{case_id}/verdicts", status_code=201)
def give_verdict(clinic: ThisClinic, actor: Reviewer, case_id: UUID, new: NewVerdict) -> CaseView:
    """Answer the referral, or amend the answer."""
    return verdicts.give_verdict(clinic, actor, case_id=case_id, new=new)
