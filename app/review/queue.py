"""The cases waiting for an expert, and who is looking at which."""

from datetime import timedelta
from uuid import UUID

from pydantic import TypeAdapter
from sqlalchemy import Select, func, select

from app.accounts.actor import Actor
from app.accounts.models import Account
from app.cases.access import lock_case, visible_cases
from app.cases.changes import record_change
from app.cases.models import Case
from app.cases.reading import show_cases
from app.cases.schemas import CaseView
from app.clinic import Clinic
from app.errors import Conflict
from app.review.models import Referral
from app.review.schemas import QueueFilter
from app.review.urgency import Urgency
from app.schemas import Instant
from app.storage.paging import Page, fetch_page
from app.storage.tables import now

_QUEUE_ORDER = (Referral.urgency, Referral.created_at, Referral.id)
_QUEUE_KEY = TypeAdapter(tuple[Urgency, Instant, UUID])


def list_queue(clinic: Clinic, actor: Actor, *, where: QueueFilter) -> Page[CaseView]:
    """Most urgent first, then longest waiting. A claimed case stays listed until it has a verdict."""
    waiting = _waiting(actor)
    if where.urgency:
        waiting = waiting.where(Referral.urgency == where.urgency)
    with clinic.db.read() as session:
        cases, cursor = fetch_page(session, waiting, where, order=_QUEUE_ORDER, key_type=_QUEUE_KEY)
    return Page[CaseView](items=show_cases(clinic, actor, cases), next=cursor)


def count_queue(clinic: Clinic, actor: Actor) -> int:
    with clinic.db.read() as session:
        return session.scalars(select(func.count()).select_from(_waiting(actor).subquery())).one()


def claim_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> CaseView:
    """Claiming one's own claim again extends it."""
    with clinic.db.write() as session:
        case = lock_case(session, actor, case_id)
        referral = referral_free_for(case, actor)
        referral.claimant = session.get_one(Account, actor.id)
        referral.claim_expires_at = now() + timedelta(minutes=clinic.settings.claim_minutes)
        return record_change(session, actor, case, "case.claimed")


def release_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> CaseView:
    with clinic.db.write() as session:
        case = lock_case(session, actor, case_id)
        referral = referral_free_for(case, actor)
        referral.claimant = referral.claim_expires_at = None
        return record_change(session, actor, case, "case.released")


def referral_free_for(case: Case, actor: Actor) -> Referral:
    """The open referral of a locked case, unless someone else holds it."""
    referral = case.open_referral
    if referral is None:
        raise Conflict("This case is not waiting for review.", code="not_in_queue")
    if (holder := referral.claimed_by) and holder.id != actor.id:
        raise Conflict(f"{holder.name} is reviewing this case.", code="already_claimed")
    return referral


def _waiting(actor: Actor) -> Select[Case]:
    return visible_cases(actor).join(Case.referrals).where(Referral.answered_at.is_(None))
