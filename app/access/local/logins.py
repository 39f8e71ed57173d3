"""Signing in and out. Logins live in the database, so any server can answer any request."""

from datetime import timedelta

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.credentials import hash_password, hash_token, new_token
from app.access.accounts.models import Login, User
from app.access.audit.trail import audit
from app.access.local.throttle import NO_BROWSER, Caller, check_guess, remember_browser
from app.access.local.users import end_access
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid
from app.platform.storage.tables import now

# Recording the time of every request would make each page view a write.
_SEEN_PRECISION = timedelta(minutes=1)
_ABANDONED_AFTER = timedelta(days=30)
# Built once, since every page runs it.
_LIVE_LOGIN = (
    select(
        Login.id.label("login_id"), Login.last_seen_at, *(getattr(User, name) for name in Actor.model_fields)
    )
    .join_from(Login, User)
    .where(Login.token_hash == bindparam("token_hash"), User.disabled_at.is_(None))
    .where(Login.last_seen_at > bindparam("seen_after"), Login.created_at > bindparam("begun_after"))
)


def sign_in(clinic: Clinic, *, email: str, password: str, caller: Caller = NO_BROWSER) -> str:
    """Returns the new login's token."""
    email = email.strip().lower()
    with clinic.db.read() as session:
        active = select(User).where(User.email == email, User.disabled_at.is_(None))
        user = session.scalar(active) if email.isprintable() else None
    matches = check_guess(clinic, caller, email=email, user=user, password=password)
    if user:
        with clinic.db.write() as session:
            if matches and (unchanged := _lock_if_unchanged(session, user)):
                return add_login(session, unchanged, caller)
            audit(session, None, "user.sign_in_failed", subject_id=user.id)
    raise Invalid("The email address or password is wrong.", code="wrong_credentials")


def change_password(clinic: Clinic, actor: Actor, *, current: str, new: str, caller: Caller) -> str:
    """End all the user's logins, and return a new one's token."""
    with clinic.db.read() as session:
        user = session.scalar(select(User).where(User.id == actor.id))
    if user is None or not user.has_password:
        raise Conflict("This account has no password to change.", code="no_password")
    matches = check_guess(clinic, caller, email=user.email, user=user, password=current)
    password_hash = hash_password(new) if matches else None
    with clinic.db.write() as session:
        if matches and (unchanged := _lock_if_unchanged(session, user)):
            unchanged.password_hash = password_hash
            end_access(session, unchanged)
            audit(session, actor, "user.password_changed", subject_id=user.id)
            return add_login(session, unchanged, caller)
        audit(session, actor, "user.password_change_failed", subject_id=user.id)
    raise Invalid("This is not your current password.", code="wrong_credentials", field="current_password")


def sign_out(clinic: Clinic, *, token: str) -> None:
    with clinic.db.write() as session:
        if login := session.scalar(select(Login).where(Login.token_hash == hash_token(token))):
            session.execute(delete(Login).where(Login.id == login.id))
            audit(session, Actor.model_validate(login.user), "user.signed_out", subject_id=login.user_id)


def add_login(session: Session, user: User, caller: Caller) -> str:
    """For a user whose row is locked. It replaces the login that the browser held."""
    token = new_token()
    replaced = Login.token_hash == hash_token(caller.login or "")
    abandoned = (Login.user_id == user.id) & (Login.last_seen_at < now() - _ABANDONED_AFTER)
    session.execute(delete(Login).where(replaced | abandoned))
    session.add(Login(token_hash=hash_token(token), user_id=user.id, last_seen_at=now()))
    remember_browser(session, caller, user)
    audit(session, Actor.model_validate(user), "user.signed_in", subject_id=user.id)
    return token


def actor_for_login(clinic: Clinic, *, token: str, keep_alive: bool = True) -> Actor | None:
    time = now()
    live = {
        "token_hash": hash_token(token),
        "seen_after": time - timedelta(minutes=clinic.settings.idle_minutes),
        "begun_after": time - timedelta(hours=clinic.settings.login_hours),
    }
    with clinic.db.look_up() as connection:
        login = connection.execute(_LIVE_LOGIN, live).first()
    if login is None:
        return None
    if keep_alive and time - login.last_seen_at > _SEEN_PRECISION:
        with clinic.db.write() as session:
            session.execute(update(Login).where(Login.id == login.login_id).values(last_seen_at=time))
    return Actor.model_validate(login)


def _lock_if_unchanged(session: Session, user: User) -> User | None:
    """The user may have been disabled, or their password reset, while it was being checked."""
    same = select(User).filter_by(id=user.id, password_hash=user.password_hash, disabled_at=None)
    return session.scalar(same.with_for_update(key_share=True))
