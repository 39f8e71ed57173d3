"""Key sets that are published at an address, kept no longer than their Cache-Control allows."""

import re
import time
from threading import BoundedSemaphore
from typing import Any, NamedTuple

from app.platform.errors import Unavailable
from app.platform.outbound.sending import Answer, SendingFailed, send

_MAX_BYTES = 100_000
_KEPT_BY_DEFAULT, _KEPT_AT_MOST = 60, 3600  # seconds
_SECONDS_BETWEEN_SEARCHES = 10
_FETCHING = BoundedSemaphore(8)  # a slow host must not hold every thread that serves pages


class _Kept(NamedTuple):
    keys: list[dict[str, Any]]
    until: float
    next_search: float  # anyone can name an unknown key, so that is a reason to fetch only now and then


_KEPT: dict[str, _Kept] = {}  # by address, and only an admin adds addresses


def published_keys(url: str, *, kid: object) -> list[dict[str, Any]]:
    """Fetched early if `kid` is not among them, since the owner may have a new key. Raises SendingFailed."""
    kept, moment, next_search = _KEPT.get(url), time.monotonic(), 0.0
    if kept and moment < kept.until:
        if moment < kept.next_search or any(key.get("kid") == kid for key in kept.keys):
            return kept.keys
        next_search = moment + _SECONDS_BETWEEN_SEARCHES
        _KEPT[url] = kept._replace(next_search=next_search)
    if not _FETCHING.acquire(blocking=False):
        raise Unavailable("Many key sets are being fetched. Try again in a moment.", code="busy")
    try:
        answer = send("GET", url, {"Accept": "application/json"}, limit=_MAX_BYTES)
    finally:
        _FETCHING.release()
    keys = answer.json().get("keys")
    if not (isinstance(keys, list) and all(isinstance(key, dict) for key in keys)):
        raise SendingFailed("The answer is not a key set.")
    _KEPT[url] = _Kept(keys, moment + _seconds_fresh(answer), next_search)
    return keys


def _seconds_fresh(answer: Answer) -> int:
    control = answer.headers.get("Cache-Control", "").lower()
    if "no-store" in control or "no-cache" in control:
        return 0
    allowed = re.search(r'\bmax-age="?([0-9]{1,12})', control)
    age = re.fullmatch("[0-9]{1,12}", answer.headers.get("Age", ""))
    return min(int(allowed[1]) - int(age[0] if age else 0), _KEPT_AT_MOST) if allowed else _KEPT_BY_DEFAULT
