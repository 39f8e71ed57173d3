"""Who is looking at which case."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import or_

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.changes import Change, changing
from app.chart.models import Case, Referral
from app.chart.review.blind import WITHHELD, ReviewedCase, reads_blind, withhold_model
from app.chart.review.queue import queue_order, selects_blind, unclaimed, waiting_cases
from app.chart.schemas.review import NextCase
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound
from app.platform.storage.tables import now


def claim_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> ReviewedCase:
    """Claiming one's own claim again extends it."""
    with changing(clinic, actor, case_id) as (change, state):
        referral = referral_free_for(state.case, actor)
        referral.claimant = change.session.get_one(Account, actor.id)
        referral.claim_expires_at = now() + timedelta(minutes=clinic.settings.claim_minutes)
        return _record(change, state.case, "case.claimed")


def claim_next(clinic: Clinic, actor: Actor, *, where: NextCase) -> ReviewedCase | None:
    """The first case that nobody else holds."""
    passed = list(where.skip)
    while case_id := _first_free(clinic, actor, where, passed):
        try:
            return claim_case(clinic, actor, case_id=case_id)
        except (Conflict, NotFound):  # another reviewer was quicker, or it has just been erased
            passed.append(case_id)
    return None


def release_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> ReviewedCase:
    with changing(clinic, actor, case_id) as (change, state):
        referral = referral_free_for(state.case, actor)
        referral.claimant = referral.claim_expires_at = None
        return _record(change, state.case, "case.released")


def referral_free_for(case: Case, actor: Actor) -> Referral:
    """The open referral of a locked case, unless someone else holds it."""
    referral = case.open_referral
    if referral is None:
        raise Conflict("This case is not waiting for review.", code="not_in_queue")
    if (holder := referral.claimed_by) and holder.id != actor.id:
        raise Conflict(f"{holder.name} is reviewing this case.", code="already_claimed")
    return referral


def _first_free(clinic: Clinic, actor: Actor, where: NextCase, passed: list[UUID]) -> UUID | None:
    free = waiting_cases(actor, where).where(
        or_(unclaimed(), Referral.claimant_id == actor.id), Referral.case_id.not_in(passed)
    )
    with clinic.db.read() as session:
        selects_blind(session, actor, where)
        return session.scalar(free.with_only_columns(Case.id).order_by(*queue_order(where)).limit(1))


def _record(change: Change, case: Case, action: str) -> ReviewedCase:
    if reads_blind(change.session, change.actor):
        return withhold_model(change.record(case, action, **WITHHELD))
    return change.record(case, action)
