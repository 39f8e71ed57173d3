"""Managing users. An actor of None is the operator at the command line."""

from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, selectinload

from app.access.accounts.actor import Actor, Role
from app.access.accounts.credentials import hash_password
from app.access.accounts.models import KnownBrowser, Login, PasswordLink, User
from app.access.accounts.schemas import NewUser, UserChange, UserView
from app.access.audit.trail import audit
from app.access.local.practices import practice_details, set_role
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound
from app.platform.storage.tables import now


def create_user(
    clinic: Clinic, actor: Actor | None, *, new: NewUser, password: str | None = None
) -> UserView:
    """Without a password, the user needs a password link before they can sign in."""
    password_hash = None if password is None else hash_password(password)
    with clinic.db.write() as session:
        user = add_user(session, actor, new)
        user.password_hash = password_hash
        return UserView.model_validate(user)


def list_users(clinic: Clinic) -> list[UserView]:
    with clinic.db.read() as session:
        users = session.scalars(select(User).options(selectinload(User.links)).order_by(User.email))
        return list(map(UserView.model_validate, users))


def find_user(clinic: Clinic, *, user_id: UUID) -> UserView | None:
    with clinic.db.read() as session:
        user = session.scalar(select(User).where(User.id == user_id))
        return None if user is None else UserView.model_validate(user)


def change_user(clinic: Clinic, actor: Actor, *, user_id: UUID, change: UserChange) -> UserView:
    """Takes effect at the user's next request. A link that was sent to the old address stops working."""
    with clinic.db.write() as session:
        if change.role not in (None, Role.ADMIN):
            _check_an_admin_remains(session, actor, losing=user_id)
        user = lock_user(session, user_id)
        if change.email not in (None, user.email):
            session.execute(delete(PasswordLink).filter_by(user_id=user.id))
        before = _details(user)
        set_role(session, actor, user, change.role or user.role, change.practice)
        user.name, user.email = change.name or user.name, change.email or user.email
        for field, value in _details(user).items():
            if value != (was := before.get(field, "")):
                audit(session, actor, f"user.{field}_changed", subject_id=user.id, was=was, **{field: value})
        _store(session)
        return UserView.model_validate(user)


def disable_user(clinic: Clinic, actor: Actor, *, user_id: UUID) -> UserView:
    with clinic.db.write() as session:
        _check_an_admin_remains(session, actor, losing=user_id)
        user = lock_user(session, user_id)
        user.disabled_at = user.disabled_at or now()
        end_access(session, user)
        audit(session, actor, "user.disabled", subject_id=user.id)
        return UserView.model_validate(user)


def enable_user(clinic: Clinic, actor: Actor, *, user_id: UUID) -> UserView:
    with clinic.db.write() as session:
        user = lock_user(session, user_id)
        user.disabled_at = None
        audit(session, actor, "user.enabled", subject_id=user.id)
        return UserView.model_validate(user)


def unlink_sso(clinic: Clinic, actor: Actor, *, user_id: UUID) -> UserView:
    """The next single sign-on with the user's verified email links the account again."""
    with clinic.db.write() as session:
        user = lock_user(session, user_id)
        user.sso_issuer = user.sso_subject = None
        end_access(session, user)
        audit(session, actor, "user.sso_unlinked", subject_id=user.id)
        return UserView.model_validate(user)


def add_user(session: Session, actor: Actor | None, new: NewUser) -> User:
    user = User(email=new.email, name=new.name or new.email)
    set_role(session, actor, user, new.role, new.practice)
    session.add(user)
    _store(session)
    audit(session, actor, "user.created", subject_id=user.id, role=new.role, **practice_details(user))
    return user


def lock_user(session: Session, user_id: UUID) -> User:
    if user := session.scalar(select(User).where(User.id == user_id).with_for_update(key_share=True)):
        return user
    raise NotFound("There is no such user.")


def end_access(session: Session, user: User) -> None:
    """End the user's logins, void their password links and forget their browsers."""
    for table in (Login, PasswordLink, KnownBrowser):
        session.execute(delete(table).filter_by(user_id=user.id))


def _details(user: User) -> dict[str, str]:
    return {"name": user.name, "email": user.email, "role": user.role, **practice_details(user)}


def _store(session: Session) -> None:
    try:
        session.flush()
    except IntegrityError:
        raise Conflict("A user with this email address exists.", code="email_taken", field="email") from None


def _check_an_admin_remains(session: Session, actor: Actor, *, losing: UUID) -> None:
    """All admins are locked, so that two cannot remove each other at once."""
    if losing == actor.id:
        raise Conflict("You cannot take away your own access. Ask another admin.", code="own_account")
    enabled = select(User).filter_by(role=Role.ADMIN, disabled_at=None).order_by(User.id)
    admins = session.scalars(enabled.with_for_update(key_share=True)).all()
    others = [admin for admin in admins if admin.id != losing]
    if len(others) < len(admins) and not any(admin.has_password or admin.uses_sso for admin in others):
        raise Conflict("No other admin can log in. Add one first.", code="last_admin")
