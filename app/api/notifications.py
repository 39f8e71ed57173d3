from typing import Annotated
from uuid import UUID

from fastapi import Query

from app.features.notifications import bell, mail_server
from app.features.notifications.schemas import (
    EmailView,
    MailServer,
    MailServerView,
    NoticeView,
    Preferences,
    ReadUpTo,
)
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, Clinician
from app.http.routing import api_router
from app.platform.outbox.retrying import DeliveryAttempt
from app.platform.storage.paging import Page, Paging

router = api_router("Notices and email")


@router.get("/me/notices")
def list_notices(
    clinic: ThisClinic, actor: Clinician, paging: Annotated[Paging, Query()]
) -> Page[NoticeView]:
    """A logged-in user's, newest first. A key gets none: use webhooks."""
    return bell.list_notices(clinic, actor, paging=paging)


@router.post("/me/notices/read", status_code=204)
def mark_notices_read(clinic: ThisClinic, actor: Clinician, shown: ReadUpTo) -> None:
    """Mark those that you have been shown."""
    bell.mark_read(clinic, actor, shown=shown)


@router.get("/me/notice-preferences")
def read_notice_preferences(clinic: ThisClinic, actor: Clinician) -> Preferences:
    """How you hear of each kind of news that your role gets."""
    return bell.read_preferences(clinic, actor)


@router.put("/me/notice-preferences")
def change_notice_preferences(clinic: ThisClinic, actor: Clinician, new: Preferences) -> Preferences:
    """Choose how you hear of each."""
    return bell.change_preferences(clinic, actor, new=new)


@router.get("/mail-server")
def read_mail_server(clinic: ThisClinic, actor: Admin) -> MailServerView | None:
    """Without its password. Null if no email is sent."""
    return mail_server.read_server(clinic)


@router.put("/mail-server")
def set_mail_server(clinic: ThisClinic, actor: Admin, new: MailServer) -> MailServerView | None:
    """Send email through this SMTP server. What is waiting is tried at once."""
    return mail_server.set_server(clinic, actor, new=new)


@router.delete("/mail-server", status_code=204)
def remove_mail_server(clinic: ThisClinic, actor: Admin) -> None:
    """Stop sending email. Notices still reach the bell."""
    mail_server.set_server(clinic, actor, new=None)


@router.post("/mail-server/test")
def send_test_email(clinic: ThisClinic, actor: Admin) -> DeliveryAttempt:
    """Send one now: to you, or to the sender's address if you are a key."""
    return mail_server.send_test(clinic, actor)


@router.get("/emails")
def list_emails(clinic: ThisClinic, actor: Admin, paging: Annotated[Paging, Query()]) -> Page[EmailView]:
    """The last 90 days', newest first."""
    return mail_server.list_emails(clinic, paging=paging)


@router.post("/emails/{email_id}/retry")
def retry_email(clinic: ThisClinic, actor: Admin, email_id: UUID) -> EmailView:
    """Try again at once one that is waiting or has failed."""
    return mail_server.retry_email(clinic, actor, email_id=email_id)
