"""Passwords and tokens. The database holds only their hashes."""

import hashlib
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import BoundedSemaphore
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from app.platform.errors import Invalid, Unavailable

MIN_PASSWORD_LENGTH = 12
# OWASP's Argon2id setting; the library's 64 MiB would let a burst of logins exhaust a small server.
HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
# Two threads do all hashing, which bounds its memory. Their queue is short, since each waiting login holds
# one of the threads that serve pages.
_HASHING_THREADS = ThreadPoolExecutor(2, "argon2")
_QUEUE_SLOTS = BoundedSemaphore(16)
Result = TypeVar("Result")


def new_token() -> str:
    return secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    """A token is random and long, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        message = f"Use a password of at least {MIN_PASSWORD_LENGTH} characters."
        raise Invalid(message, code="weak_password", field="password")
    return _on_hashing_thread(lambda: HASHER.hash(password))


def password_matches(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        _on_hashing_thread(lambda: HASHER.hash(password))  # take as long as for a known user
        return False
    try:
        return _on_hashing_thread(lambda: HASHER.verify(password_hash, password))
    except VerifyMismatchError:
        return False


def _on_hashing_thread(work: Callable[[], Result]) -> Result:
    if not _QUEUE_SLOTS.acquire(blocking=False):
        raise Unavailable("Many people are logging in. Try again in a moment.", code="busy")
    try:
        return _HASHING_THREADS.submit(work).result()
    finally:
        _QUEUE_SLOTS.release()
