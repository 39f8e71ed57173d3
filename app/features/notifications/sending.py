"""Queueing emails, writing them and sending them."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.local.password_links import LINK_HOURS, add_link
from app.features.notifications.mail_server import server_in_use
from app.features.notifications.models import Email, Notice
from app.features.notifications.schemas import Purpose
from app.features.notifications.smtp import send_email
from app.features.notifications.wording import TOPICS, path_of, text_of
from app.platform.clinic import Clinic
from app.platform.outbox.events import make_due
from app.platform.outbox.retrying import attempt, record_attempt
from app.platform.storage.tables import now

# After so many emails in this time, a user's further notices are gathered into one.
_BURST, _PAUSE = 10, timedelta(minutes=10)
_LISTED = 20
_LINKS = {
    Purpose.INVITATION: ("you are invited", "Your clinic has made you an account. Choose your password:"),
    Purpose.PASSWORD_RESET: (
        "set a new password",
        "Someone has asked for a new password for you. Choose it:",
    ),
}


def queue_email(session: Session, user_id: UUID, purpose: Purpose) -> Email:
    email = Email(user_id=user_id, purpose=purpose, attempts=[])
    session.add(email)
    make_due(session, email)
    return email


def email_for_notices(session: Session, user_id: UUID) -> Email:
    waiting = select(Email).filter_by(user_id=user_id, purpose=Purpose.NOTICES, failures=0)
    if email := session.scalar(waiting.where(Email.next_attempt_at.is_not(None)).limit(1)):
        return email
    flooded = count_recent(session, user_id, Purpose.NOTICES, _PAUSE) >= _BURST
    email = queue_email(session, user_id, Purpose.NOTICES)
    email.next_attempt_at = now() + _PAUSE * flooded
    return email


def count_recent(session: Session, user_id: UUID, purpose: Purpose, within: timedelta) -> int:
    recent = select(func.count()).select_from(Email).filter_by(user_id=user_id, purpose=purpose)
    return session.scalars(recent.where(Email.created_at > now() - within)).one()


def send_next(clinic: Clinic) -> bool:
    """Whether there was one to send."""
    due = select(Email).where(Email.next_attempt_at <= now()).order_by(Email.next_attempt_at).limit(1)
    with clinic.db.write() as session:
        server, email = server_in_use(session), session.scalar(due)
        if email is None:
            return False
        letter = _write(session, email, server.link_base) if server and not email.user.disabled_at else None
        if server is None or letter is None:
            session.delete(email)
            return True
    subject, text = letter
    made = attempt(
        lambda: send_email(
            server, message_id=email.id, to=email.user.email, subject=f"Lesionwise: {subject}", text=text
        )
    )
    with clinic.db.write() as session:
        record_attempt(session.get_one(Email, email.id), made)
    return True


def _write(session: Session, email: Email, base: str) -> tuple[str, str] | None:
    """The subject and text; None if its cases have been erased."""
    if email.purpose in _LINKS:
        subject, lead = _LINKS[email.purpose]
        end = f"The link works once, for {LINK_HOURS} hours. If you did not expect it, do nothing."
        return subject, f"{lead}\n{base}{add_link(session, email.user_id)}\n\n{end}\n"
    notices = session.scalars(select(Notice).filter_by(email_id=email.id).order_by(Notice.created_at)).all()
    if not notices:
        return None
    gravest_first = sorted(notices, key=lambda notice: list(TOPICS).index(notice.kind))
    reader = Actor.model_validate(email.user)
    parts = [f"{text_of(notice)}\n{base}{path_of(notice, reader)}" for notice in gravest_first[:_LISTED]]
    if len(notices) > _LISTED:
        parts.append(f"And {len(notices) - _LISTED} more.")
    parts.append(f"See all your notices, or choose which you get:\n{base}/notices\n")
    more = f" (and {len(notices) - 1} more)" if len(notices) > 1 else ""
    return TOPICS[gravest_first[0].kind].text.rstrip(".:") + more, "\n\n".join(parts)
