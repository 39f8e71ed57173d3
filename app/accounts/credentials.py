"""Passwords and tokens. The database holds only their hashes."""

import hashlib
import secrets

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from app.errors import Invalid

MIN_PASSWORD_LENGTH = 12
# OWASP's Argon2id setting; the library's 64 MiB would let a burst of logins exhaust a small server.
HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def new_token() -> str:
    return secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    """A token is random and long, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        message = f"Use a password of at least {MIN_PASSWORD_LENGTH} characters."
        raise Invalid(message, code="weak_password", field="password")
    return HASHER.hash(password)


def password_matches(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        HASHER.hash(password)  # take as long as for a known user
        return False
    try:
        return HASHER.verify(password_hash, password)
    except VerifyMismatchError:
        return False
