from uuid import UUID

from fastapi import Request, Response

from app.access.accounts.actor import AccountName, Actor
from app.access.accounts.schemas import (
    IssuedKey,
    IssuedLink,
    KeyLimits,
    KeyView,
    ListedKey,
    NewKey,
    NewUser,
    PasswordChange,
    PracticeChange,
    PracticeView,
    UserChange,
    UserView,
)
from app.access.local import keys, logins, practices, users
from app.features.notifications.password_emails import send_password_link
from app.http.dependencies import ThisClinic
from app.http.logins import ThisCaller, set_login_cookies
from app.http.permissions import Admin, Clinician
from app.http.routing import api_router

router = api_router("Accounts")


@router.get("/me")
def read_me(actor: Clinician) -> Actor:
    """Who the caller is, and their limits."""
    return actor


@router.post("/me/password", status_code=204)
def change_password(
    request: Request, clinic: ThisClinic, actor: Clinician, caller: ThisCaller, change: PasswordChange
) -> Response:
    """For a logged-in user; a key has no password. Ends all their logins, and sets a new login cookie."""
    current, new = change.current_password, change.password
    login = logins.change_password(clinic, actor, current=current, new=new, caller=caller)
    return set_login_cookies(request, Response(status_code=204), caller, login)


@router.get("/users")
def list_users(clinic: ThisClinic, _actor: Admin) -> list[UserView]:
    """Every user, disabled ones included, by email address."""
    return users.list_users(clinic)


@router.post("/users", status_code=201)
def create_user(clinic: ThisClinic, actor: Admin, new: NewUser) -> UserView:
    """The user needs a password link, or single sign-on, before they can sign in."""
    return users.create_user(clinic, actor, new=new)


@router.patch("/users/{user_id}")
def change_user_role(clinic: ThisClinic, actor: Admin, user_id: UUID, change: UserChange) -> UserView:
    """Change the role, or correct the name or email. The last admin who can log in stays an admin."""
    return users.change_user(clinic, actor, user_id=user_id, change=change)


@router.post("/users/{user_id}/password-link", status_code=201)
def issue_password_link(clinic: ThisClinic, actor: Admin, user_id: UUID) -> IssuedLink:
    """A link with which the user sets their password. Their earlier links stop working.

    If a mail server is set, they are also emailed one.
    """
    return IssuedLink(path=send_password_link(clinic, actor, user_id=user_id)[0])


@router.post("/users/{user_id}/disable")
def disable_user(clinic: ThisClinic, actor: Admin, user_id: UUID) -> UserView:
    """Also ends the user's logins. The last admin who can log in cannot be disabled."""
    return users.disable_user(clinic, actor, user_id=user_id)


@router.post("/users/{user_id}/revoke-keys")
def revoke_keys_made_by(clinic: ThisClinic, actor: Admin, user_id: UUID) -> list[AccountName]:
    """Revoke the keys and SMART clients that the user made, and any that those made. Lists them."""
    return keys.revoke_keys_made_by(clinic, actor, user_id=user_id)


@router.post("/users/{user_id}/enable")
def enable_user(clinic: ThisClinic, actor: Admin, user_id: UUID) -> UserView:
    """Let a disabled user log in again, with the password that they had."""
    return users.enable_user(clinic, actor, user_id=user_id)


@router.post("/users/{user_id}/unlink-sso")
def unlink_sso(clinic: ThisClinic, actor: Admin, user_id: UUID) -> UserView:
    """Forget the user's identity at the single sign-on provider, and end their logins."""
    return users.unlink_sso(clinic, actor, user_id=user_id)


@router.get("/practices")
def list_practices(clinic: ThisClinic, _actor: Admin) -> list[PracticeView]:
    """A practice is made by naming it for a user or key with the referrer role."""
    return practices.list_practices(clinic)


@router.patch("/practices/{practice_id}")
def rename_practice(
    clinic: ThisClinic, actor: Admin, practice_id: UUID, change: PracticeChange
) -> PracticeView:
    """Its referrers and cases stay with it."""
    return practices.rename_practice(clinic, actor, practice_id=practice_id, change=change)


@router.get("/keys")
def list_keys(clinic: ThisClinic, _actor: Admin) -> list[ListedKey]:
    """Every key, revoked ones included, without its token."""
    return keys.list_keys(clinic)


@router.post("/keys", status_code=201)
def create_key(clinic: ThisClinic, actor: Admin, new: NewKey) -> IssuedKey:
    """The answer holds the token, which is never shown again."""
    return keys.create_key(clinic, actor, new=new)


@router.patch("/keys/{key_id}")
def narrow_key(clinic: ThisClinic, actor: Admin, key_id: UUID, limits: KeyLimits) -> KeyView:
    """Lower the key's role or add a limit. A key is never widened."""
    return keys.narrow_key(clinic, actor, key_id=key_id, limits=limits)


@router.delete("/keys/{key_id}")
def revoke_key(clinic: ThisClinic, actor: Admin, key_id: UUID) -> KeyView:
    """Stop the key from working, at once and for good."""
    return keys.revoke_key(clinic, actor, key_id=key_id)
