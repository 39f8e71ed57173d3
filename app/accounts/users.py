"""Creating, listing and disabling users. An actor of None is the operator at the command line."""

from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.accounts.actor import Actor
from app.accounts.credentials import hash_password
from app.accounts.models import Login, PasswordLink, User
from app.accounts.schemas import NewUser, UserView
from app.audit.trail import audit
from app.clinic import Clinic
from app.errors import Conflict, NotFound
from app.storage.tables import now


def create_user(
    clinic: Clinic, actor: Actor | None, *, new: NewUser, password: str | None = None
) -> UserView:
    """Without a password, the user needs a password link before they can sign in."""
    password_hash = None if password is None else hash_password(password)
    with clinic.db.write() as session:
        user = add_user(session, new)
        user.password_hash = password_hash
        audit(session, actor, "user.created", subject_id=user.id, role=new.role)
        return UserView.model_validate(user)


def list_users(clinic: Clinic) -> list[UserView]:
    with clinic.db.read() as session:
        return [UserView.model_validate(user) for user in session.scalars(select(User).order_by(User.email))]


def disable_user(clinic: Clinic, actor: Actor, *, user_id: UUID) -> UserView:
    if user_id == actor.id:
        raise Conflict("You cannot disable your own account.", code="own_account")
    with clinic.db.write() as session:
        user = find_user(session, user_id)
        user.disabled_at = user.disabled_at or now()
        end_access(session, user)
        audit(session, actor, "user.disabled", subject_id=user.id)
        return UserView.model_validate(user)


def add_user(session: Session, new: NewUser) -> User:
    user = User(email=new.email, name=new.name or new.email, role=new.role)
    session.add(user)
    try:
        session.flush()
    except IntegrityError:
        raise Conflict("A user with this email address exists.", code="email_taken", field="email") from None
    return user


def find_user(session: Session, user_id: UUID) -> User:
    if user := session.scalar(select(User).where(User.id == user_id)):
        return user
    raise NotFound("There is no such user.")


def end_access(session: Session, user: User) -> None:
    """End the user's logins and void their password links."""
    session.execute(delete(Login).where(Login.user_id == user.id))
    session.execute(delete(PasswordLink).where(PasswordLink.user_id == user.id))
