"""Invitations and password resets by email."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import select

from app.access.accounts.actor import Actor
from app.access.accounts.models import User
from app.access.audit.trail import audit
from app.access.local.password_links import issue_password_link
from app.features.notifications.mail_server import server_in_use
from app.features.notifications.schemas import Purpose
from app.features.notifications.sending import count_recent, queue_email
from app.platform.clinic import Clinic

_RESETS_AN_HOUR = 3


def send_password_link(clinic: Clinic, actor: Actor | None, *, user_id: UUID) -> tuple[str, bool]:
    """The path of a link to hand over, and whether one is being emailed too."""
    path = issue_password_link(clinic, actor, user_id=user_id)
    with clinic.db.write() as session:
        if server_in_use(session) is None:
            return path, False
        known = session.get_one(User, user_id).has_password
        queue_email(session, user_id, Purpose.PASSWORD_RESET if known else Purpose.INVITATION)
    return path, True


def request_reset(clinic: Clinic, *, email: str) -> None:
    """Anyone may ask, so it tells nothing of who has an account. Single sign-on is not got round."""
    email = email.strip().lower()
    with clinic.db.write() as session:
        user = (
            session.scalar(select(User).filter_by(email=email).with_for_update())
            if email.isprintable()
            else None
        )
        if user is None or user.disabled_at or not user.has_password or server_in_use(session) is None:
            return
        if count_recent(session, user.id, Purpose.PASSWORD_RESET, timedelta(hours=1)) < _RESETS_AN_HOUR:
            queue_email(session, user.id, Purpose.PASSWORD_RESET)
            audit(session, None, "user.password_reset_requested", subject_id=user.id)
