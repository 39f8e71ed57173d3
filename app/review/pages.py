"""Referring a case, the queue, and the reviewer's verdict."""

from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from app.cases.reading import read_case
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, Reviewer
from app.http.routing import page_router
from app.review import queue, referrals, verdicts
from app.review.models import Decision
from app.review.schemas import NewReferral, NewVerdict, QueueFilter
from app.review.urgency import Urgency
from app.web.forms import FormFields, QueryFields
from app.web.responses import redirect, render

router = page_router()


@router.post("/cases/{case_id}/refer")
def refer_case(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    referrals.refer_case(clinic, actor, case_id=case_id, new=form.parse(NewReferral))
    return redirect(request, f"/cases/{case_id}", flash="The case is in the experts' queue.")


@router.get("/queue")
def queue_page(request: Request, clinic: ThisClinic, actor: Reviewer, query: QueryFields) -> Response:
    where = query.parse(QueueFilter)
    page = queue.list_queue(clinic, actor, where=where)
    return render(request, "review/queue.html", page=page, where=where, urgencies=Urgency)


@router.get("/queue/count")
def queue_count(clinic: ThisClinic, actor: Reviewer) -> Response:
    return PlainTextResponse(str(queue.count_queue(clinic, actor) or ""))


@router.get("/queue/{case_id}")
def review_page(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    case = read_case(clinic, actor, case_id=case_id)
    if case.referral is None:
        return redirect(request, f"/cases/{case_id}")
    return render(request, "review/review.html", case=case, decisions=Decision)


@router.post("/queue/{case_id}/claim")
def claim_case(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    queue.claim_case(clinic, actor, case_id=case_id)
    return redirect(request, f"/queue/{case_id}")


@router.post("/queue/{case_id}/release")
def release_case(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    queue.release_case(clinic, actor, case_id=case_id)
    return redirect(request, "/queue", flash="The case is free for another reviewer.")


@router.post("/queue/{case_id}/verdict")
def give_verdict(
    request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID, form: FormFields
) -> Response:
    verdicts.give_verdict(clinic, actor, case_id=case_id, new=form.parse(NewVerdict))
    return redirect(request, "/queue", flash="Your verdict is recorded on the case.")
