"""Referring a case, the queue, and the reviewer's verdict."""

from contextlib import suppress
from urllib.parse import urlencode
from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from app.access.accounts.actor import Actor
from app.chart.review import blind, claims, queue, referrals, screen, verdicts
from app.chart.schemas.review import (
    MOST_SKIPPED,
    NewReferral,
    NewVerdict,
    NextCase,
    QueueFilter,
    ReviewPreferences,
)
from app.chart.terms import Decision
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, Reviewer
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid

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
    return render(
        request,
        "review/queue.html",
        page=queue.list_queue(clinic, actor, where=where),
        where=where,
        counts=_counts(clinic, actor),
        blind=blind.read_preferences(clinic, actor).blind,
    )


@router.get("/queue/count")
def queue_count(clinic: ThisClinic, actor: Reviewer) -> Response:
    return PlainTextResponse(_counts(clinic, actor)["waiting"])


@router.get("/queue/tabs")
def queue_tabs(request: Request, clinic: ThisClinic, actor: Reviewer, query: QueryFields) -> Response:
    return render(request, "review/tabs.html", where=query.parse(QueueFilter), counts=_counts(clinic, actor))


@router.post("/queue/preferences")
def change_preferences(request: Request, clinic: ThisClinic, actor: Reviewer, form: FormFields) -> Response:
    blind.change_preferences(clinic, actor, new=form.parse(ReviewPreferences))
    return redirect(request, "/queue")


@router.post("/queue/next")
def next_case(request: Request, clinic: ThisClinic, actor: Reviewer, query: QueryFields) -> Response:
    return _to_next_case(request, clinic, actor, query.parse(NextCase))


@router.get("/queue/{case_id}")
def review_page(
    request: Request,
    clinic: ThisClinic,
    actor: Reviewer,
    case_id: UUID,
    query: QueryFields,
    previous: UUID | None = None,
) -> Response:
    review = screen.read_review(clinic, actor, case_id=case_id, reveal=bool(query.text("reveal")))
    if review.case.referral is None:
        return redirect(request, f"/cases/{case_id}")
    run = _query_of(query.parse(NextCase))
    return render(
        request, "review/review.html", review=review, run=run, previous=previous, decisions=Decision
    )


@router.post("/queue/{case_id}/claim")
def claim_case(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    """Answers with a fragment, so that a verdict half written stays on the page."""
    return render(request, "review/claim.html", case=claims.claim_case(clinic, actor, case_id=case_id))


@router.post("/queue/{case_id}/release")
def release_case(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    claims.release_case(clinic, actor, case_id=case_id)
    return redirect(request, "/queue", flash="The case is free for another reviewer.")


@router.post("/queue/{case_id}/skip")
def skip_case(
    request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID, query: QueryFields
) -> Response:
    run = query.parse(NextCase)
    with suppress(Conflict):  # there was no claim of ours to release
        claims.release_case(clinic, actor, case_id=case_id)
    skipped = [*run.skip, case_id][-MOST_SKIPPED:]
    return _to_next_case(request, clinic, actor, run.model_copy(update={"skip": skipped}))


@router.post("/queue/{case_id}/verdict")
def give_verdict(
    request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID, form: FormFields, query: QueryFields
) -> Response:
    run = query.parse(NextCase)
    case = verdicts.give_verdict(clinic, actor, case_id=case_id, new=form.parse(NewVerdict))
    recorded = "Your verdict is recorded."
    if form.text("withheld"):  # the model is the safety net of a blind read, so it is never passed unseen
        return redirect(request, f"/queue/{case.id}{_query_of(run)}", flash=recorded)
    if form.text("then") == "next":
        with suppress(Invalid):  # the verdict stands, even if the filter no longer may be used
            return _to_next_case(request, clinic, actor, run, answered=case.id)
    return redirect(request, "/queue", flash=recorded)


def _to_next_case(
    request: Request, clinic: Clinic, actor: Actor, run: NextCase, *, answered: UUID | None = None
) -> Response:
    recorded = "Your verdict is recorded. " if answered else ""
    if case := claims.claim_next(clinic, actor, where=run):
        return redirect(request, f"/queue/{case.id}{_query_of(run, previous=answered)}", flash=recorded)
    return redirect(request, "/queue", flash=f"{recorded}No other case is free.")


def _query_of(run: NextCase, previous: UUID | None = None) -> str:
    """A run of cases carries its filter, and what was skipped, from one address to the next."""
    values = {"urgency": run.urgency, "only": run.only, "skip[]": run.skip, "previous": previous}
    query = urlencode({name: value for name, value in values.items() if value}, doseq=True)
    return f"?{query}" if query else ""


def _counts(clinic: Clinic, actor: Actor) -> dict[str, str]:
    counts = queue.count_queue(clinic, actor).model_dump(exclude_none=True)
    return {name: f"{n - 1}+" if n == queue.MOST_COUNTED else str(n or "") for name, n in counts.items()}
