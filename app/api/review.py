from typing import Annotated
from uuid import UUID

from fastapi import Query

from app.chart.queue_rules import QueueRules
from app.chart.review import blind, claims, phrases, queue, referrals, screen, second_read, settings, verdicts
from app.chart.review.blind import ReviewedCase
from app.chart.schemas.cases import CaseView
from app.chart.schemas.review import (
    Assignment,
    NewReferral,
    NewVerdict,
    NextCase,
    Phrases,
    QueueCounts,
    QueueFilter,
    ReviewPreferences,
    SecondReadSetting,
)
from app.features.dashboard import workload
from app.features.dashboard.schemas import DashboardQuery
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, Clinician, Reviewer
from app.http.routing import api_router
from app.platform.storage.paging import Page

router = api_router("Review")


@router.post("/cases/{case_id}/referrals", status_code=201)
def refer_case(clinic: ThisClinic, actor: Clinician, case_id: UUID, new: NewReferral) -> CaseView:
    """Ask an expert, whatever the outcome was."""
    return referrals.refer_case(clinic, actor, case_id=case_id, new=new)


@router.get("/queue")
def list_queue(
    clinic: ThisClinic, actor: Reviewer, where: Annotated[QueueFilter, Query()]
) -> Page[ReviewedCase]:
    """Cases waiting for an expert: most urgent first, then longest waiting."""
    return queue.list_queue(clinic, actor, where=where)


@router.get("/queue/counts")
def count_queue(clinic: ThisClinic, actor: Reviewer) -> QueueCounts:
    """How many cases are waiting, in all and under each filter."""
    return queue.count_queue(clinic, actor)


@router.post("/queue/next")
def claim_next_case(clinic: ThisClinic, actor: Reviewer, where: NextCase = NextCase()) -> ReviewedCase | None:  # noqa: B008
    """Claim the first case that nobody else holds. Null if there is none."""
    return claims.claim_next(clinic, actor, where=where)


@router.get("/queue/preferences")
def read_review_preferences(actor: Reviewer) -> ReviewPreferences:
    """Whether the caller answers before seeing the model."""
    return ReviewPreferences(blind=actor.blind)


@router.put("/queue/preferences")
def change_review_preferences(
    clinic: ThisClinic, actor: Reviewer, new: ReviewPreferences
) -> ReviewPreferences:
    """With `blind`, the queue and reviews leave the model out, and other routes keep back waiting cases."""
    return blind.change_preferences(clinic, actor, new=new)


@router.get("/queue/phrases")
def read_phrases(clinic: ThisClinic, actor: Reviewer) -> Phrases:
    """The caller's own phrases for a verdict's note."""
    return phrases.read_phrases(clinic, actor)


@router.put("/queue/phrases")
def save_phrases(clinic: ThisClinic, actor: Reviewer, new: Phrases) -> Phrases:
    """Replaces them all."""
    return phrases.save_phrases(clinic, actor, new=new)


@router.get("/cases/{case_id}/review")
def read_review(
    clinic: ThisClinic,
    actor: Reviewer,
    case_id: UUID,
    reveal: Annotated[bool, Query(description="Show the model even to a blind reviewer.")] = False,
) -> screen.ReviewView:
    """The case with the lesion's other visits."""
    return screen.read_review(clinic, actor, case_id=case_id, reveal=reveal)


@router.post("/cases/{case_id}/claim")
def claim_case(clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> ReviewedCase:
    """Hold the case for a while, or extend the hold. 409 if someone else holds it."""
    return claims.claim_case(clinic, actor, case_id=case_id)


@router.delete("/cases/{case_id}/claim")
def release_case(clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> ReviewedCase:
    """Free the case for another reviewer. An admin can release anyone's claim."""
    return claims.release_case(clinic, actor, case_id=case_id)


@router.put("/cases/{case_id}/assignment")
def assign_case(clinic: ThisClinic, actor: Admin, case_id: UUID, to: Assignment) -> ReviewedCase:
    """Give a waiting case to one reviewer. It is offered to the others only once it is overdue."""
    return claims.assign_case(clinic, actor, case_id=case_id, to=to)


@router.post("/cases/{case_id}/verdicts", status_code=201)
def give_verdict(clinic: ThisClinic, actor: Reviewer, case_id: UUID, new: NewVerdict) -> CaseView:
    """Answer the referral, or amend the answer. An amendment that changes nothing is not stored."""
    return verdicts.give_verdict(clinic, actor, case_id=case_id, new=new)


@router.delete("/cases/{case_id}/verdicts/{verdict_id}")
def undo_verdict(clinic: ThisClinic, actor: Reviewer, case_id: UUID, verdict_id: UUID) -> ReviewedCase:
    """Take back your own verdict, within 15 minutes and before anyone has acted on it."""
    return verdicts.undo_verdict(clinic, actor, case_id=case_id, verdict_id=verdict_id)


@router.get("/queue/rules")
def read_queue_rules(clinic: ThisClinic, actor: Admin) -> QueueRules:
    """Which cases go to an expert, and when their answers are due."""
    return settings.read_rules(clinic)


@router.put("/queue/rules")
def change_queue_rules(clinic: ThisClinic, actor: Admin, new: QueueRules) -> QueueRules:
    """Replaces them all. The cases that are waiting get their due times anew."""
    return settings.change_rules(clinic, actor, new=new)


@router.get("/queue/workload")
def read_workload(
    clinic: ThisClinic, actor: Admin, query: Annotated[DashboardQuery, Query()]
) -> workload.Workload:
    """Turnaround, and waiting and overdue cases, by practice and by reviewer."""
    return workload.read_workload(clinic, query=query)


@router.get("/second-read")
def read_second_read_share(clinic: ThisClinic, actor: Admin) -> SecondReadSetting:
    """The share of likely-benign cases that goes to an expert at random."""
    return second_read.read_setting(clinic)


@router.put("/second-read")
def change_second_read_share(clinic: ThisClinic, actor: Admin, new: SecondReadSetting) -> SecondReadSetting:
    """Applies to new cases; on other servers, within a minute."""
    return second_read.change_setting(clinic, actor, new=new)
