"""Logging in and out, and setting or changing a password."""

from fastapi import Request, Response

from app.access.accounts.actor import Actor, Role
from app.access.accounts.credentials import MIN_PASSWORD_LENGTH
from app.access.accounts.schemas import NewUser
from app.access.local import logins, password_links, users
from app.chart.review.blind import change_preferences
from app.chart.schemas.review import ReviewPreferences
from app.http.cookies import LOGIN_COOKIE
from app.http.dependencies import ThisClinic
from app.http.logins import ThisCaller, safe_redirect_path, set_login_cookies
from app.http.permissions import PUBLIC, Clinician, identify
from app.http.routing import page_router
from app.pages.web.forms import Fields, FormFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Invalid

router = page_router()


@router.get("/login", dependencies=[PUBLIC])
def login_page(request: Request, next: str = "/") -> Response:
    return render(request, "accounts/login.html", next=safe_redirect_path(next))


@router.post("/login", dependencies=[PUBLIC])
def log_in(request: Request, clinic: ThisClinic, caller: ThisCaller, form: FormFields) -> Response:
    token = logins.sign_in(clinic, email=form.text("email"), password=form.text("password"), caller=caller)
    resumed = _resume(form, logins.actor_for_login(clinic, token=token))
    response = resumed or redirect(request, safe_redirect_path(form.text("next")))
    return set_login_cookies(request, response, caller, token)


@router.post("/login/resume", dependencies=[PUBLIC])
def resume(request: Request, form: FormFields) -> Response:
    """Resumes a half-filled page, once its user has signed on again in another tab."""
    if (actor := identify(request)) is None:
        raise Invalid("Log in first, in the tab that the button above opens.", code="not_logged_in")
    return _resume(form, actor) or redirect(request, "/")


@router.get("/login/done")
def logged_in_page(request: Request, _actor: Clinician) -> Response:
    return render(request, "accounts/logged_in.html")


@router.post("/logout", dependencies=[PUBLIC])
def log_out(request: Request, clinic: ThisClinic) -> Response:
    logins.sign_out(clinic, token=request.cookies.get(LOGIN_COOKIE, ""))
    response = redirect(request, "/login", flash="You have logged out.")
    response.delete_cookie(LOGIN_COOKIE)
    response.headers["Clear-Site-Data"] = '"storage"'  # which holds what was half written
    return response


@router.get(password_links.LINK_PATH, dependencies=[PUBLIC])
def password_page(request: Request, clinic: ThisClinic, token: str) -> Response:
    user = password_links.read_password_link(clinic, token=token).user
    return render(request, "accounts/password.html", user=user, min_length=MIN_PASSWORD_LENGTH)


@router.post(password_links.LINK_PATH, dependencies=[PUBLIC])
def set_password(
    request: Request, clinic: ThisClinic, caller: ThisCaller, token: str, form: FormFields
) -> Response:
    user = password_links.read_password_link(clinic, token=token).user
    first_admin = None if user else form.parse(NewUser, role=Role.ADMIN)
    login = password_links.use_password_link(
        clinic, token=token, password=_typed_twice(form), first_admin=first_admin, caller=caller
    )
    if (
        form.text("blind")
        and (actor := logins.actor_for_login(clinic, token=login))
        and actor.has_role(Role.REVIEWER)
    ):
        change_preferences(clinic, actor, new=ReviewPreferences(blind=True))
    return set_login_cookies(request, redirect(request, "/", flash="Your password is set."), caller, login)


@router.get("/account")
def account_page(request: Request, clinic: ThisClinic, actor: Clinician) -> Response:
    user = users.find_user(clinic, user_id=actor.id)
    return render(request, "accounts/account.html", user=user, min_length=MIN_PASSWORD_LENGTH)


@router.post("/account/password")
def change_password(
    request: Request, clinic: ThisClinic, actor: Clinician, caller: ThisCaller, form: FormFields
) -> Response:
    current, new = form.text("current_password"), _typed_twice(form)
    login = logins.change_password(clinic, actor, current=current, new=new, caller=caller)
    response = redirect(request, "/account", flash="Your password is changed.")
    return set_login_cookies(request, response, caller, login)


def _resume(form: Fields, actor: Actor | None) -> Response | None:
    """Only the person who left a page open may carry on with it."""
    if actor and form.text("resumes") == str(actor.id):
        return Response(status_code=204, headers={"HX-Trigger": "logged-in"})
    return None


def _typed_twice(form: Fields) -> str:
    if form.text("password") != form.text("password_again"):
        raise Invalid("The two passwords differ.", field="password_again")
    return form.text("password")
