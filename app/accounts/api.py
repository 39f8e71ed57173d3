from uuid import UUID

from app.accounts import keys, password_links, users
from app.accounts.actor import Actor
from app.accounts.schemas import IssuedKey, IssuedLink, KeyView, NewKey, NewUser, UserView
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, Clinician
from app.http.routing import api_router

router = api_router("Accounts")


@router.get("/me")
def read_me(actor: Clinician) -> Actor:
    return actor


@router.get("/users")
def list_users(clinic: ThisClinic, _actor: Admin) -> list[UserView]:
    return users.list_users(clinic)


@router.post("/users", status_code=201)
def create_user(clinic: ThisClinic, actor: Admin, new: NewUser) -> UserView:
    """The user needs a password link before they can sign in."""
    return users.create_user(clinic, actor, new=new)


@router.post("/users/{user_id}/password-link", status_code=201)
def issue_password_link(clinic: ThisClinic, actor: Admin, user_id: UUID) -> IssuedLink:
    return IssuedLink(path=password_links.issue_password_link(clinic, actor, user_id=user_id))


@router.post("/users/{user_id}/disable")
def disable_user(clinic: ThisClinic, actor: Admin, user_id: UUID) -> UserView:
    """Also ends the user's logins."""
    return users.disable_user(clinic, actor, user_id=user_id)


@router.get("/keys")
def list_keys(clinic: ThisClinic, _actor: Admin) -> list[KeyView]:
    return keys.list_keys(clinic)


@router.post("/keys", status_code=201)
def create_key(clinic: ThisClinic, actor: Admin, new: NewKey) -> IssuedKey:
    return keys.create_key(clinic, actor, new=new)


@router.delete("/keys/{key_id}")
def revoke_key(clinic: ThisClinic, actor: Admin, key_id: UUID) -> KeyView:
    return keys.revoke_key(clinic, actor, key_id=key_id)
