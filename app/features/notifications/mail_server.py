"""The admin's mail server, and the log of what was sent through it."""

import ssl
from uuid import UUID, uuid4

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import User
from app.access.audit.trail import audit
from app.features.notifications.models import Email, Mailroom
from app.features.notifications.schemas import EmailView, MailServer, MailServerView
from app.features.notifications.smtp import send_email, tls_context
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.outbox.events import make_due
from app.platform.outbox.models import DeliveryStatus
from app.platform.outbox.retrying import DeliveryAttempt, attempt
from app.platform.storage.paging import Page, Paging, fetch_page
from app.platform.storage.tables import now

_LOGIN = {"host", "port", "security", "username"}


def server_in_use(session: Session) -> MailServer | None:
    return session.scalars(select(Mailroom.server)).one()


def read_server(clinic: Clinic) -> MailServerView | None:
    with clinic.db.read() as session:
        server = server_in_use(session)
    return server and MailServerView.model_validate(dict(server))


def set_server(clinic: Clinic, actor: Actor, *, new: MailServer | None) -> MailServerView | None:
    """None turns email off. What is still waiting is tried at once, or given up on."""
    with clinic.db.write() as session:
        mailroom = session.scalars(select(Mailroom).with_for_update()).one()
        mailroom.server = new and _checked(new, mailroom.server)
        waiting = update(Email).where(Email.next_attempt_at.is_not(None))
        given_up = {"status": DeliveryStatus.FAILED, "next_attempt_at": None}
        session.execute(waiting.values({"next_attempt_at": now()} if new else given_up))
        audit(session, actor, "mail_server.set" if new else "mail_server.removed", subject_id=None)
    return read_server(clinic)


def send_test(clinic: Clinic, actor: Actor) -> DeliveryAttempt:
    """To the actor; or to the sender's address, if the actor is a key."""
    with clinic.db.read() as session:
        server, to = _required_server(session), session.scalar(select(User.email).where(User.id == actor.id))
    letter = {"subject": "Lesionwise: a test", "text": f"Email works. Its links lead to {server.link_base}/"}
    return attempt(lambda: send_email(server, message_id=uuid4(), to=to or server.sender, **letter))


def list_emails(clinic: Clinic, *, paging: Paging) -> Page[EmailView]:
    with clinic.db.read() as session:
        emails, cursor = fetch_page(
            session, select(Email), paging, order=(Email.created_at, Email.id), descending=True
        )
        return Page[EmailView](items=list(map(EmailView.model_validate, emails)), next=cursor)


def retry_email(clinic: Clinic, actor: Actor, *, email_id: UUID) -> EmailView:
    with clinic.db.write() as session:
        _required_server(session)
        email = session.get(Email, email_id)
        if email is None or email.status is DeliveryStatus.DELIVERED:
            raise NotFound("No such email is waiting or has failed.")
        make_due(session, email)
        audit(session, actor, "user.email_retried", subject_id=email.user_id)
        return EmailView.model_validate(email)


def _required_server(session: Session) -> MailServer:
    if server := server_in_use(session):
        return server
    raise Conflict("Set a mail server first.", code="no_mail_server")


def _checked(new: MailServer, old: MailServer | None) -> MailServer:
    try:
        tls_context(new.certificate)
    except (ssl.SSLError, TypeError):
        raise Invalid("This is not a certificate in PEM.", field="certificate") from None
    if new.password or not new.username:
        return new
    # A stored password goes only to the server that it was given for.
    if old is None or old.model_dump(include=_LOGIN) != new.model_dump(include=_LOGIN):
        raise Invalid("Enter the password.", field="password")
    return new.model_copy(update={"password": old.password})
