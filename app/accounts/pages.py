"""Logging in and out, and setting a password."""

import re

from fastapi import Request, Response

from app.accounts import logins, password_links
from app.accounts.actor import Role
from app.accounts.credentials import MIN_PASSWORD_LENGTH
from app.accounts.schemas import NewUser
from app.errors import Invalid
from app.http.cookies import LOGIN_COOKIE, set_cookie
from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC
from app.http.routing import page_router
from app.web.forms import FormFields
from app.web.responses import redirect, render

router = page_router()
# Browsers read // and /\ as the start of another host, and drop tabs and newlines before they look.
_PATH_ON_THIS_SERVER = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/login", dependencies=[PUBLIC])
def login_page(request: Request, next: str = "/") -> Response:
    return render(request, "accounts/login.html", next=next)


@router.post("/login", dependencies=[PUBLIC])
def log_in(request: Request, clinic: ThisClinic, form: FormFields) -> Response:
    token = logins.sign_in(clinic, email=form.text("email"), password=form.text("password"))
    actor = logins.actor_for_login(clinic, token=token)
    # Only the person who left a page open may carry on with it.
    if actor and form.text("resumes") == str(actor.id):
        response = Response(status_code=204, headers={"HX-Trigger": "logged-in"})
    else:
        wanted = form.text("next")
        response = redirect(request, wanted if _PATH_ON_THIS_SERVER.fullmatch(wanted) else "/")
    set_cookie(request, response, LOGIN_COOKIE, token)
    return response


@router.post("/logout", dependencies=[PUBLIC])
def log_out(request: Request, clinic: ThisClinic) -> Response:
    logins.sign_out(clinic, token=request.cookies.get(LOGIN_COOKIE, ""))
    response = redirect(request, "/login", flash="You have logged out.")
    response.delete_cookie(LOGIN_COOKIE)
    return response


@router.get(password_links.LINK_PATH, dependencies=[PUBLIC])
def password_page(request: Request, clinic: ThisClinic, token: str) -> Response:
    user = password_links.read_password_link(clinic, token=token).user
    return render(request, "accounts/password.html", user=user, min_length=MIN_PASSWORD_LENGTH)


@router.post(password_links.LINK_PATH, dependencies=[PUBLIC])
def set_password(request: Request, clinic: ThisClinic, token: str, form: FormFields) -> Response:
    user = password_links.read_password_link(clinic, token=token).user
    first_admin = None if user else form.parse(NewUser, role=Role.ADMIN)
    password = form.text("password")
    if password != form.text("password_again"):
        raise Invalid("The two passwords differ.", field="password_again")
    login = password_links.use_password_link(clinic, token=token, password=password, first_admin=first_admin)
    response = redirect(request, "/", flash="Your password is set.")
    set_cookie(request, response, LOGIN_COOKIE, login)
    return response
