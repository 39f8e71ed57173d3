"""Who is told of an alert."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor, Role
from app.access.accounts.models import User
from app.chart.access import visible_cases
from app.chart.models import Case, Plan, Referral, ReviewRequest
from app.platform.outbox.alerts import Alert, AlertKind


def active_users(session: Session) -> Sequence[User]:
    return session.scalars(select(User).where(User.disabled_at.is_(None))).all()


def audience_of(session: Session, alert: Alert, users: Sequence[User]) -> Sequence[User]:
    admins = [user for user in users if user.role is Role.ADMIN]
    match alert.kind:
        case AlertKind.DAILY:
            return users
        case AlertKind.UNMATCHED_CANCER:
            return [user for user in users if user.role is not Role.REFERRER]
        case AlertKind.ANSWER | AlertKind.RETAKE:
            return _carers(session, alert, users)
        case AlertKind.CANCER:
            return _carers(session, alert, users) or admins
    referral = session.scalar(select(Referral).filter_by(case_id=alert.case_id, answered_at=None))
    if referral is None:  # it has been answered meanwhile
        return []
    assigned = [user for user in users if user is referral.assigned_to]
    experts = [user for user in users if user.role is Role.REVIEWER] or admins
    return {
        AlertKind.ESCALATED: admins,
        AlertKind.ASSIGNED: assigned,
        AlertKind.URGENT: assigned or experts,
        AlertKind.OVERDUE: list({*assigned, *experts}),  # anyone may take it now
    }[alert.kind]


def _carers(session: Session, alert: Alert, users: Sequence[User]) -> list[User]:
    """Whoever entered the case, asked about it or planned for it. Failing those, its practice."""
    case = session.get_one(Case, alert.case_id)
    asked = select(ReviewRequest.author_id).filter_by(case_id=case.id, second_read=False)
    involved = {
        case.created_by_id,
        *session.scalars(asked.union(select(Plan.author_id).filter_by(case_id=case.id))),
    }

    def sees_it(user: User) -> bool:
        reached = visible_cases(Actor.model_validate(user)).where(Case.id == case.id)
        return bool(session.scalar(select(reached.exists())))

    carers = [user for user in users if user.id in involved and sees_it(user)]
    if case.practice_id and not any(user.practice_id for user in carers):
        carers += [user for user in users if user.practice_id == case.practice_id]
    return carers
