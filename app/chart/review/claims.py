"""Who is looking at which case, and who has been asked to."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from sqlalchemy import or_, select

from app.access.accounts.actor import AccountName, Actor, Role
from app.access.accounts.models import Account, User
from app.chart.changes import Change, changing
from app.chart.models import Case, Referral
from app.chart.review.blind import WITHHELD, ReviewedCase, withhold_model
from app.chart.review.queue import held_by_nobody, queue_order, unclaimed, waiting_cases
from app.chart.schemas.review import Assignment, NextCase, QueuePart, QueueSelection
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.outbox.alerts import AlertKind, raise_alert
from app.platform.storage.tables import now


def claim_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> ReviewedCase:
    """Claiming one's own claim again extends it."""
    with changing(clinic, actor.unblinded(), case_id) as (change, state):
        take_claim(clinic, change, referral_free_for(state.case, actor))
        return record_for_reviewer(change, actor, state.case, "case.claimed")


def claim_next(clinic: Clinic, actor: Actor, *, where: NextCase) -> ReviewedCase | None:
    """The first case that is free for the actor."""
    passed = list(where.skip)
    while case_id := _first_free(clinic, actor, where, passed):
        try:
            return claim_case(clinic, actor, case_id=case_id)
        except (Conflict, NotFound):  # another reviewer was quicker, or it has just been erased
            passed.append(case_id)
    return None


def turn_to_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> None:
    """Claims a case that is opened, if it is free. Their other claims end, so browsing blocks nobody."""
    if actor.read_only:
        return
    mine = waiting_cases(actor, QueueSelection(only=QueuePart.MINE)).with_only_columns(Case.id)
    with clinic.db.read() as session:
        held = set(session.scalars(mine))
    if case_id not in held and _first_free(clinic, actor, NextCase(), [], only=case_id):
        with suppress(Conflict, NotFound):
            held.add(claim_case(clinic, actor, case_id=case_id).id)
    for other in held - {case_id} if case_id in held else ():
        release_own_claim(clinic, actor, case_id=other)


def release_case(clinic: Clinic, actor: Actor, *, case_id: UUID, anyones: bool = True) -> ReviewedCase:
    """An admin may release anyone's claim."""
    with changing(clinic, actor.unblinded(), case_id) as (change, state):
        overrules = anyones and actor.has_role(Role.ADMIN)
        referral = _open_referral(state.case) if overrules else referral_free_for(state.case, actor)
        referral.claimant = referral.claim_expires_at = None
        return record_for_reviewer(change, actor, state.case, "case.released")


def release_own_claim(clinic: Clinic, actor: Actor, *, case_id: UUID) -> None:
    """Does nothing if the actor holds none."""
    with suppress(Conflict):
        release_case(clinic, actor, case_id=case_id, anyones=False)


def assign_case(clinic: Clinic, actor: Actor, *, case_id: UUID, to: Assignment) -> ReviewedCase:
    """It is offered to nobody else until it is overdue. Another reviewer's claim ends."""
    with changing(clinic, actor.unblinded(), case_id) as (change, state):
        referral = _open_referral(state.case)
        reviewer = change.session.get(Account, to.reviewer_id) if to.reviewer_id else None
        if to.reviewer_id and not (reviewer and reviewer.can_review and not reviewer.own_cases_only):
            raise Invalid("Choose someone who can review cases.", code="not_a_reviewer", field="reviewer_id")
        if reviewer and reviewer is not referral.assignee and reviewer.id != actor.id:
            raise_alert(change.session, AlertKind.ASSIGNED, case_id)
        referral.assignee = reviewer
        if reviewer and referral.claimant is not reviewer:
            referral.claimant = referral.claim_expires_at = None
        return record_for_reviewer(
            change, actor, state.case, "case.assigned" if reviewer else "case.unassigned"
        )


def list_reviewers(clinic: Clinic) -> list[AccountName]:
    with clinic.db.read() as session:
        users = session.scalars(select(User).where(User.can_review).order_by(User.name))
        return list(map(AccountName.model_validate, users))


def referral_free_for(case: Case, actor: Actor) -> Referral:
    """The open referral of a locked case, unless someone else holds it."""
    referral = _open_referral(case)
    if (holder := referral.claimed_by) and holder.id != actor.id:
        raise Conflict(f"{holder.name} is reviewing this case.", code="already_claimed")
    return referral


def take_claim(clinic: Clinic, change: Change, referral: Referral) -> None:
    referral.claimant = change.session.get_one(Account, change.actor.id)
    referral.claim_expires_at = now() + timedelta(minutes=clinic.settings.claim_minutes)


def record_for_reviewer(change: Change, actor: Actor, case: Case, action: str) -> ReviewedCase:
    """`change` is by the actor unblinded."""
    if actor.blind:
        return withhold_model(change.record(case, action, **WITHHELD))
    return change.record(case, action)


def _open_referral(case: Case) -> Referral:
    if referral := case.open_referral:
        return referral
    verdict = case.referrals[-1].verdict if case.referrals else None
    answered = f"{verdict.reviewer.name} has answered it: {verdict.advice.lower()}." if verdict else ""
    raise Conflict(f"This case is not waiting for review. {answered}".strip(), code="not_in_queue")


def _first_free(
    clinic: Clinic, actor: Actor, where: NextCase, passed: list[UUID], *, only: UUID | None = None
) -> UUID | None:
    free = waiting_cases(actor, where).where(
        or_(unclaimed(), Referral.claimant_id == actor.id),
        or_(held_by_nobody(Referral.assignee_id), Referral.assignee_id == actor.id, Referral.due_at < now()),
        Referral.case_id == only if only else Referral.case_id.not_in(passed),
    )
    with clinic.db.read() as session:
        return session.scalar(free.with_only_columns(Case.id).order_by(*queue_order(where)).limit(1))
