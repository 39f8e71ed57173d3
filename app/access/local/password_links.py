"""One-time links that set a password: for the first admin, a new user, or a reset."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor, Role
from app.access.accounts.credentials import hash_password, hash_token, new_token
from app.access.accounts.models import PasswordLink, User
from app.access.accounts.schemas import NewUser, PasswordLinkView
from app.access.audit.trail import audit
from app.access.local.logins import add_login
from app.access.local.throttle import NO_BROWSER, Caller
from app.access.local.users import add_user, end_access, lock_user
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.storage.tables import now

LINK_PATH = "/password/{token}"
LINK_HOURS = 48
LINK_LIFETIME = timedelta(hours=LINK_HOURS)


def issue_first_admin_link(clinic: Clinic) -> str | None:
    """The link's path, or None once the clinic has an admin."""
    with clinic.db.write() as session:
        return None if _has_admin(session) else add_link(session, None)


def issue_password_link(clinic: Clinic, actor: Actor | None, *, user_id: UUID) -> str:
    """The link's path. Earlier links of this user stop working."""
    with clinic.db.write() as session:
        if lock_user(session, user_id).disabled_at:
            raise Conflict("This user is disabled.", code="user_disabled")
        session.execute(delete(PasswordLink).where(PasswordLink.user_id == user_id))
        audit(session, actor, "user.password_link_issued", subject_id=user_id)
        return add_link(session, user_id)


def read_password_link(clinic: Clinic, *, token: str) -> PasswordLinkView:
    with clinic.db.read() as session:
        return PasswordLinkView.model_validate(_find_link(session, token))


def use_password_link(
    clinic: Clinic,
    *,
    token: str,
    password: str,
    first_admin: NewUser | None = None,
    caller: Caller = NO_BROWSER,
) -> str:
    """Set the password, end the user's other logins, and return a new login's token."""
    password_hash = hash_password(password)
    with clinic.db.write() as session:
        user = _find_link(session, token).user
        if user is None:
            if first_admin is None:
                raise Invalid("Enter the admin's email address.", field="email")
            user = add_user(session, None, first_admin.model_copy(update={"role": Role.ADMIN}))
            session.execute(delete(PasswordLink).where(PasswordLink.user_id.is_(None)))
        user.password_hash = password_hash
        end_access(session, user)
        audit(session, Actor.model_validate(user), "user.password_set", subject_id=user.id)
        return add_login(session, user, caller)


def _has_admin(session: Session) -> bool:
    admins = select(User.id).where(User.role == Role.ADMIN, User.disabled_at.is_(None))
    return session.scalar(admins.limit(1)) is not None


def add_link(session: Session, user_id: UUID | None) -> str:
    token = new_token()
    session.add(PasswordLink(token_hash=hash_token(token), user_id=user_id, expires_at=now() + LINK_LIFETIME))
    return LINK_PATH.format(token=token)


def _find_link(session: Session, token: str) -> PasswordLink:
    link = session.scalar(
        select(PasswordLink)
        .where(PasswordLink.token_hash == hash_token(token), PasswordLink.expires_at > now())
        .with_for_update()
    )
    if link is None or (link.user_id is None and _has_admin(session)):
        raise NotFound("This link has been used or has expired. Ask for a new one.", code="link_expired")
    return link
