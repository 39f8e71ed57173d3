"""The admin's pages for users and keys."""

from uuid import UUID

from fastapi import Request, Response

from app.access.accounts.actor import Actor, Role
from app.access.accounts.schemas import KeyLimits, NewKey, NewUser, UserChange
from app.access.local import keys, password_links, practices, users
from app.features.notifications.password_emails import send_password_link
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import page_router
from app.http.urls import public_url
from app.pages.web.forms import Fields, FormFields, Model
from app.pages.web.responses import redirect, render
from app.platform.clinic import Clinic
from app.platform.storage.tables import now

router = page_router()
USERS = "/admin/users"
KEYS = "/admin/keys"


@router.get(USERS)
def users_page(request: Request, clinic: ThisClinic, _actor: Admin) -> Response:
    shown = {"users": users.list_users(clinic), "keys_of": keys.keys_by_maker(clinic), "now": now()}
    return render(
        request, "accounts/users.html", Role=Role, practices=practices.list_practices(clinic), **shown
    )


@router.post(USERS)
def invite_user(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    user = users.create_user(clinic, actor, new=_with_role(form, NewUser))
    return _show_password_link(request, clinic, actor, user.id)


@router.post(USERS + "/{user_id}/password-link")
def reset_password(request: Request, clinic: ThisClinic, actor: Admin, user_id: UUID) -> Response:
    return _show_password_link(request, clinic, actor, user_id)


@router.post(USERS + "/{user_id}")
def change_user(
    request: Request, clinic: ThisClinic, actor: Admin, user_id: UUID, form: FormFields
) -> Response:
    users.change_user(clinic, actor, user_id=user_id, change=_with_role(form, UserChange))
    return redirect(request, USERS, flash="The user is saved.")


@router.post(USERS + "/{user_id}/disable")
def disable_user(
    request: Request, clinic: ThisClinic, actor: Admin, user_id: UUID, form: FormFields
) -> Response:
    users.disable_user(clinic, actor, user_id=user_id)
    revoked = form.text("revoke_keys") and keys.revoke_keys_made_by(clinic, actor, user_id=user_id)
    also = " The keys that they made are revoked." if revoked else ""
    return redirect(request, USERS, flash=f"The user is disabled and logged out.{also}")


@router.post(USERS + "/{user_id}/revoke-keys")
def revoke_their_keys(request: Request, clinic: ThisClinic, actor: Admin, user_id: UUID) -> Response:
    keys.revoke_keys_made_by(clinic, actor, user_id=user_id)
    return redirect(request, USERS, flash="The keys that they made are revoked.")


@router.post(USERS + "/{user_id}/enable")
def enable_user(request: Request, clinic: ThisClinic, actor: Admin, user_id: UUID) -> Response:
    users.enable_user(clinic, actor, user_id=user_id)
    return redirect(request, USERS, flash="The user can log in again.")


@router.post(USERS + "/{user_id}/unlink-sso")
def unlink_sso(request: Request, clinic: ThisClinic, actor: Admin, user_id: UUID) -> Response:
    users.unlink_sso(clinic, actor, user_id=user_id)
    return redirect(request, USERS, flash="Single sign-on is unlinked.")


@router.get(KEYS)
def keys_page(request: Request, clinic: ThisClinic, _actor: Admin) -> Response:
    shown = {"keys": keys.list_keys(clinic), "practices": practices.list_practices(clinic)}
    return render(request, "accounts/keys.html", Role=Role, **shown)


@router.post(KEYS)
def create_key(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    key = keys.create_key(clinic, actor, new=_with_role(form, NewKey))
    return render(request, "accounts/issued_key.html", key=key)


@router.post(KEYS + "/{key_id}/narrow")
def narrow_key(
    request: Request, clinic: ThisClinic, actor: Admin, key_id: UUID, form: FormFields
) -> Response:
    keys.narrow_key(clinic, actor, key_id=key_id, limits=_with_role(form, KeyLimits))
    return redirect(request, KEYS, flash="The key's limits are saved.")


@router.post(KEYS + "/{key_id}/revoke")
def revoke_key(request: Request, clinic: ThisClinic, actor: Admin, key_id: UUID) -> Response:
    keys.revoke_key(clinic, actor, key_id=key_id)
    return redirect(request, KEYS, flash="The key is revoked.")


def _with_role(form: Fields, model: type[Model]) -> Model:
    """The field for the practice is hidden for other roles, but is still sent."""
    return form.parse(model) if form.text("role") == Role.REFERRER else form.parse(model, practice=None)


def _show_password_link(request: Request, clinic: Clinic, actor: Actor, user_id: UUID) -> Response:
    path, emailed = send_password_link(clinic, actor, user_id=user_id)
    return render(
        request,
        "accounts/issued_link.html",
        user=users.find_user(clinic, user_id=user_id),
        link=public_url(request, path),
        hours=password_links.LINK_HOURS,
        emailed=emailed,
    )
