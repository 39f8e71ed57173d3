"""The bell, the admin's mail server, and asking for a new password."""

from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from app.features.notifications import bell, mail_server
from app.features.notifications.password_emails import request_reset
from app.features.notifications.schemas import MailServer, Preferences, ReadUpTo
from app.features.notifications.wording import topics_for
from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC, Admin, Clinician
from app.http.routing import page_router
from app.http.urls import public_url
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Conflict
from app.platform.storage.paging import Paging

router = page_router()
NOTICES, EMAIL = "/notices", "/admin/email"


@router.get(NOTICES)
def notices_page(request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields) -> Response:
    return render(
        request,
        "notifications/notices.html",
        page=bell.list_notices(clinic, actor, paging=query.parse(Paging)),
        topics=topics_for(actor),
        channels=bell.read_preferences(clinic, actor).channels,
        sends_email=mail_server.read_server(clinic) is not None,
    )


@router.get(NOTICES + "/count")
def unread_count(clinic: ThisClinic, actor: Clinician) -> Response:
    count = bell.count_unread(clinic, actor)
    return PlainTextResponse(f"{count - 1}+" if count == bell.MOST_COUNTED else str(count or ""))


@router.post(NOTICES + "/read")
def mark_read(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    bell.mark_read(clinic, actor, shown=form.parse(ReadUpTo))
    return redirect(request, NOTICES)


@router.post(NOTICES + "/preferences")
def save_preferences(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    bell.change_preferences(clinic, actor, new=form.parse(Preferences))
    return redirect(request, NOTICES, flash="Your choices are saved.")


@router.post(NOTICES + "/{notice_id}/open")
def open_notice(request: Request, clinic: ThisClinic, actor: Clinician, notice_id: UUID) -> Response:
    return redirect(request, bell.open_notice(clinic, actor, notice_id=notice_id).path)


@router.get(EMAIL)
def email_page(request: Request, clinic: ThisClinic, _actor: Admin, query: QueryFields) -> Response:
    return render(
        request,
        "notifications/email.html",
        server=mail_server.read_server(clinic),
        own_address=public_url(request, ""),
        page=mail_server.list_emails(clinic, paging=query.parse(Paging)),
    )


@router.post(EMAIL)
def save_server(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    new = form.parse(MailServer, password=form.text("password") or None)
    mail_server.set_server(clinic, actor, new=new)
    return redirect(request, EMAIL, flash="The server is saved. Send yourself a test.")


@router.post(EMAIL + "/remove")
def remove_server(request: Request, clinic: ThisClinic, actor: Admin) -> Response:
    mail_server.set_server(clinic, actor, new=None)
    return redirect(request, EMAIL, flash="No email is sent now. Notices still reach the bell.")


@router.post(EMAIL + "/test")
def send_test(request: Request, clinic: ThisClinic, actor: Admin) -> Response:
    if error := mail_server.send_test(clinic, actor).error:
        raise Conflict(error, code="not_sent")
    return redirect(request, EMAIL, flash="The server accepted the test. Look in your inbox.")


@router.post(EMAIL + "/{email_id}/retry")
def retry_email(request: Request, clinic: ThisClinic, actor: Admin, email_id: UUID) -> Response:
    mail_server.retry_email(clinic, actor, email_id=email_id)
    return redirect(request, EMAIL, flash="It is being tried again.")


@router.get("/login/forgotten", dependencies=[PUBLIC])
def forgotten_page(request: Request, clinic: ThisClinic) -> Response:
    return render(
        request, "notifications/forgotten.html", sends_email=mail_server.read_server(clinic) is not None
    )


@router.post("/login/forgotten", dependencies=[PUBLIC])
def ask_for_link(request: Request, clinic: ThisClinic, form: FormFields) -> Response:
    request_reset(clinic, email=form.text("email"))
    return redirect(request, "/login", flash="If this address has a password here, a link is on its way.")
