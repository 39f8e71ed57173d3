"""The headers of a new key, and of a newly signed-in admin."""

import secrets
from typing import Any
from uuid import uuid4

from app.access.accounts.schemas import NewKey, NewUser
from app.access.local.keys import create_key
from app.access.local.logins import sign_in
from app.access.local.users import create_user
from app.http.cookies import CSRF_COOKIE, CSRF_HEADER, LOGIN_COOKIE
from app.platform.clinic import Clinic


def system_headers(clinic: Clinic, **rights: Any) -> dict[str, str]:
    key = create_key(clinic, None, new=NewKey(name="Records system", **rights))
    return {"Authorization": f"Bearer {key.token}"}


def browser_headers(clinic: Clinic) -> dict[str, str]:
    email, password = f"{uuid4().hex}@example.org", secrets.token_urlsafe()
    create_user(clinic, None, new=NewUser(email=email, role="admin"), password=password)
    login = sign_in(clinic, email=email, password=password)
    return {"Cookie": f"{LOGIN_COOKIE}={login}; {CSRF_COOKIE}=t", CSRF_HEADER: "t"}
