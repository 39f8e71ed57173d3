"""Signing in and out. Logins live in the database, so any server can answer any request."""

from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.accounts.actor import Actor
from app.accounts.credentials import hash_token, new_token, password_matches
from app.accounts.models import Login, User
from app.audit.trail import audit
from app.clinic import Clinic
from app.errors import Invalid
from app.storage.tables import now

# Noting every request would make each page view a write.
_SEEN_PRECISION = timedelta(minutes=1)


def sign_in(clinic: Clinic, *, email: str, password: str) -> str:
    """The new login's token."""
    address = email.strip().lower()
    with clinic.db.read() as session:
        active = select(User).where(User.email == address, User.disabled_at.is_(None))
        user = session.scalar(active) if address.isprintable() else None
    matches = password_matches(password, user.password_hash if user else None)
    if user:
        with clinic.db.write() as session:
            if matches:
                oldest = now() - timedelta(hours=clinic.settings.login_hours)
                session.execute(delete(Login).where(Login.user_id == user.id, Login.created_at < oldest))
                return add_login(session, user)
            audit(session, None, "user.sign_in_failed", subject_id=user.id)
    raise Invalid("The email address or password is wrong.", code="wrong_credentials")


def sign_out(clinic: Clinic, *, token: str) -> None:
    with clinic.db.write() as session:
        session.execute(delete(Login).where(Login.token_hash == hash_token(token)))


def add_login(session: Session, user: User) -> str:
    token = new_token()
    session.add(Login(token_hash=hash_token(token), user_id=user.id, last_seen_at=now()))
    audit(session, Actor.model_validate(user), "user.signed_in", subject_id=user.id)
    return token


def actor_for_login(clinic: Clinic, *, token: str, keep_alive: bool = True) -> Actor | None:
    time = now()
    with clinic.db.read() as session:
        login = session.scalar(
            select(Login).where(
                Login.token_hash == hash_token(token),
                Login.last_seen_at > time - timedelta(minutes=clinic.settings.idle_minutes),
                Login.created_at > time - timedelta(hours=clinic.settings.login_hours),
            )
        )
    if login is None or login.user.disabled_at:
        return None
    if keep_alive and time - login.last_seen_at > _SEEN_PRECISION:
        with clinic.db.write() as session:
            session.execute(update(Login).where(Login.id == login.id).values(last_seen_at=time))
    return Actor.model_validate(login.user)
