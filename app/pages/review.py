"""Referring a case, the queue, and the reviewer's verdict."""

from contextlib import suppress
from urllib.parse import urlencode
from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from app.access.accounts.actor import Actor, Role
from app.chart.review import blind, claims, phrases, queue, referrals, screen, verdicts
from app.chart.schemas.review import (
    MOST_SKIPPED,
    OPINIONS,
    Assignment,
    NewReferral,
    NewVerdict,
    NextCase,
    Phrases,
    QueueFilter,
    QueueSelection,
    ReviewPreferences,
)
from app.chart.terms import Decision, span_of
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, Clinician, Reviewer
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
def queue_page(
    request: Request, clinic: ThisClinic, actor: Reviewer, query: QueryFields, previous: UUID | None = None
) -> Response:
    return render(
        request,
        "review/queue.html",
        answered=previous and screen.read_answered(clinic, actor, case_id=previous),
        **_listing(clinic, actor, query.parse(QueueFilter)),
    )


@router.get("/queue/count")
def queue_count(clinic: ThisClinic, actor: Reviewer) -> Response:
    return PlainTextResponse(_counts(clinic, actor)["waiting"])


@router.get("/queue/rows")
def queue_rows(request: Request, clinic: ThisClinic, actor: Reviewer, query: QueryFields) -> Response:
    where = query.parse(QueueFilter)
    if query.text("version") == queue.queue_version(clinic, actor, where=where):
        return Response(status_code=204)
    return render(request, "review/rows.html", **_listing(clinic, actor, where))


@router.post("/queue/preferences")
def change_preferences(request: Request, clinic: ThisClinic, actor: Reviewer, form: FormFields) -> Response:
    blind.change_preferences(clinic, actor, new=form.parse(ReviewPreferences))
    return redirect(request, "/account" if form.text("back") == "/account" else "/queue")


@router.post("/queue/phrases")
def save_phrases(request: Request, clinic: ThisClinic, actor: Reviewer, form: FormFields) -> Response:
    lines = [line for line in form.text("lines").splitlines() if line.strip()]
    saved = phrases.save_phrases(clinic, actor, new=form.parse(Phrases, phrases=lines))
    response = render(request, "review/phrases.html", phrases=saved.phrases)
    response.headers["HX-Trigger"] = "phrases-saved"
    return response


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
    claims.turn_to_case(clinic, actor, case_id=case_id)
    review = screen.read_review(clinic, actor, case_id=case_id, reveal=bool(query.text("reveal")))
    if review.case.referral is None:
        return redirect(request, f"/cases/{case_id}")
    reviewers = claims.list_reviewers(clinic) if actor.has_role(Role.ADMIN) else []
    return render(
        request,
        "review/review.html",
        review=review,
        run=_query_of(query.parse(NextCase)),
        answered=previous and screen.read_answered(clinic, actor, case_id=previous),
        amending=query.text("amend"),
        phrases=phrases.read_phrases(clinic, actor).phrases,
        reviewers=[(each.id, each.name) for each in reviewers],
        decisions=Decision,
        opinions=OPINIONS,
        span_of=span_of,
    )


@router.post("/queue/{case_id}/claim")
def claim_case(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    """Answers with a fragment, so that a verdict half written stays on the page."""
    return render(request, "review/claim.html", case=claims.claim_case(clinic, actor, case_id=case_id))


@router.post("/queue/{case_id}/release")
def release_case(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    claims.release_case(clinic, actor, case_id=case_id)
    return redirect(request, "/queue", flash="The case is free for another reviewer.")


@router.post("/queue/{case_id}/leave")
def leave_case(request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID) -> Response:
    claims.release_own_claim(clinic, actor, case_id=case_id)
    return redirect(request, "/queue")


@router.post("/queue/{case_id}/assign")
def assign_case(
    request: Request, clinic: ThisClinic, actor: Admin, case_id: UUID, form: FormFields
) -> Response:
    claims.assign_case(clinic, actor, case_id=case_id, to=(to := form.parse(Assignment)))
    return redirect(
        request, "/queue", flash="The case is assigned." if to.reviewer_id else "Anyone can take it."
    )


@router.post("/queue/{case_id}/skip")
def skip_case(
    request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID, query: QueryFields
) -> Response:
    run = query.parse(NextCase)
    claims.release_own_claim(clinic, actor, case_id=case_id)
    skipped = [*run.skip, case_id][-MOST_SKIPPED:]
    return _to_next_case(request, clinic, actor, run.model_copy(update={"skip": skipped}))


@router.post("/queue/{case_id}/verdict")
def give_verdict(
    request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID, form: FormFields, query: QueryFields
) -> Response:
    run, new = query.parse(NextCase), form.parse(NewVerdict)
    try:
        verdicts.give_verdict(clinic, actor, case_id=case_id, new=new)
    except Conflict as conflict:
        case = screen.read_review(clinic, actor, case_id=case_id).case
        refusal = render(
            request, "review/refused.html", case=case, sent=new, conflict=conflict, run=_query_of(run)
        )
        refusal.status_code = conflict.status
        return refusal
    if form.text("withheld"):  # the model is the safety net of a blind read, so it is never passed unseen
        return redirect(request, f"/queue/{case_id}{_query_of(run, previous=case_id)}")
    if form.text("then") == "next":
        with suppress(Invalid):  # the verdict stands, even if the filter no longer may be used
            return _to_next_case(request, clinic, actor, run, answered=case_id)
    return redirect(request, f"/queue?previous={case_id}")


@router.post("/queue/{case_id}/undo/{verdict_id}")
def undo_verdict(
    request: Request, clinic: ThisClinic, actor: Reviewer, case_id: UUID, verdict_id: UUID, query: QueryFields
) -> Response:
    run = query.parse(NextCase)
    verdicts.undo_verdict(clinic, actor, case_id=case_id, verdict_id=verdict_id)
    return redirect(request, f"/queue/{case_id}{_query_of(run)}", flash="The verdict is undone.")


def _listing(clinic: Clinic, actor: Actor, where: QueueFilter) -> dict[str, object]:
    return {
        "version": queue.queue_version(clinic, actor, where=where),  # first, so that no change is missed
        "page": queue.list_queue(clinic, actor, where=where),
        "where": where,
        "run": _query_of(NextCase(**where.model_dump(include=set(QueueSelection.model_fields)))),
        "counts": _counts(clinic, actor),
        "blind": actor.blind,
    }


def _to_next_case(
    request: Request, clinic: Clinic, actor: Actor, run: NextCase, *, answered: UUID | None = None
) -> Response:
    if case := claims.claim_next(clinic, actor, where=run):
        return redirect(request, f"/queue/{case.id}{_query_of(run, previous=answered)}")
    return redirect(
        request, f"/queue{_query_of(NextCase(), previous=answered)}", flash="No other case is free."
    )


def _query_of(run: NextCase, previous: UUID | None = None) -> str:
    """A run of cases carries its filter, and what was skipped, from one address to the next."""
    values = {**run.model_dump(exclude={"skip"}), "skip[]": run.skip, "previous": previous}
    query = urlencode({name: value for name, value in values.items() if value}, doseq=True)
    return f"?{query}" if query else ""


def _counts(clinic: Clinic, actor: Actor) -> dict[str, str]:
    counts = queue.count_queue(clinic, actor).model_dump(exclude_none=True)
    return {name: f"{n - 1}+" if n == queue.MOST_COUNTED else str(n or "") for name, n in counts.items()}
