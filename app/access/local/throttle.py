"""A limit on guessing passwords, kept in the database so that it holds across servers and restarts."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network
from typing import ClassVar

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.access.accounts.credentials import hash_token, password_matches
from app.access.accounts.models import KnownBrowser, PasswordGuess, User
from app.platform.clinic import Clinic
from app.platform.errors import AppError
from app.platform.storage.tables import now

WINDOW = timedelta(minutes=5)
# Wrong passwords allowed in a window. One address cannot use up an account's allowance.
PER_ACCOUNT_AND_ADDRESS = 5
PER_ACCOUNT = 20
PER_ADDRESS = 50
PER_KNOWN_BROWSER = 10


@dataclass(frozen=True)
class Caller:
    """The address and browser from which someone is logging in."""

    address: str = ""
    browser: str | None = None  # the token in its long-lived cookie
    login: str | None = None  # the login that it holds now, perhaps an expired one


NO_BROWSER = Caller()


class TooManyGuesses(AppError):
    status = 429
    code = "too_many_attempts"
    headers: ClassVar[Mapping[str, str]] = {"Retry-After": str(WINDOW.seconds)}


def check_guess(clinic: Clinic, caller: Caller, *, email: str, user: User | None, password: str) -> bool:
    """Whether the password is the user's. An unknown email is counted and timed like a known one."""
    with clinic.db.read() as session:
        limits = _limits(session, caller, email, user)
        _check_limits(session, limits, pending=1)  # so that a refused flood writes nothing
    # Counted before it is checked, or guesses sent together would all be let through.
    guesses = [PasswordGuess(counter=counter) for counter in limits]
    with clinic.db.write() as session:
        session.execute(delete(PasswordGuess).where(PasswordGuess.created_at < now() - WINDOW))
        session.add_all(guesses)
    wrong = False
    try:
        with clinic.db.read() as session:
            _check_limits(session, limits, pending=0)
        wrong = not password_matches(password, user.password_hash if user else None)
        return not wrong
    finally:
        if not wrong:
            with clinic.db.write() as session:
                session.execute(delete(PasswordGuess).where(PasswordGuess.id.in_([g.id for g in guesses])))


def remember_browser(session: Session, caller: Caller, user: User) -> None:
    if caller.browser and not _is_known(session, caller, user):
        session.add(KnownBrowser(user_id=user.id, token_hash=hash_token(caller.browser)))


def _is_known(session: Session, caller: Caller, user: User) -> bool:
    known = select(KnownBrowser.id).filter_by(user_id=user.id, token_hash=hash_token(caller.browser or ""))
    return session.scalar(known) is not None


def _limits(session: Session, caller: Caller, email: str, user: User | None) -> dict[str, int]:
    """The limit for each counter. A known browser has its own, so a stranger cannot lock its user out."""
    if user and _is_known(session, caller, user):
        limits = {f"browser {caller.browser} {email}": PER_KNOWN_BROWSER}
    else:
        network = _network(caller.address)
        limits = {
            f"pair {network} {email}": PER_ACCOUNT_AND_ADDRESS,
            f"account {email}": PER_ACCOUNT,
            f"address {network}": PER_ADDRESS,
        }
    # Hashed, since people type passwords into the email field.
    return {hash_token(counter): limit for counter, limit in limits.items()}


def _network(address: str) -> str:
    """One IPv6 subscriber holds a whole /64."""
    try:
        parsed = IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))


def _check_limits(session: Session, limits: dict[str, int], *, pending: int) -> None:
    counts = session.execute(
        select(PasswordGuess.counter, func.count())
        .where(PasswordGuess.counter.in_(limits), PasswordGuess.created_at > now() - WINDOW)
        .group_by(PasswordGuess.counter)
    )
    if any(count + pending > limits[counter] for counter, count in counts):
        raise TooManyGuesses(
            f"Too many wrong passwords. Try again in {WINDOW.seconds // 60} minutes, "
            "or ask your clinic's admin for a password link."
        )
