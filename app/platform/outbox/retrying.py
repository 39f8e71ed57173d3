"""Trying to deliver what the outbox holds, and backing off from a target that fails."""

import random
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from pydantic import Field

from app.platform.outbound.sending import SendingFailed
from app.platform.outbox.models import DeliveryStatus, Outgoing
from app.platform.schemas import View
from app.platform.storage.tables import now

RETRY_AFTER = (
    *(timedelta(seconds=seconds) for seconds in (5, 15, 60)),
    *(timedelta(minutes=minutes) for minutes in (5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)
_ATTEMPTS_KEPT = 30


class DeliveryAttempt(View):
    at: datetime
    milliseconds: int
    status_code: int | None = Field(description="Null if there was no answer.")
    error: str | None = Field(description="Null if it was delivered.")


def attempt(deliver: Callable[[], int]) -> DeliveryAttempt:
    """`deliver` returns the status of the answer, or raises SendingFailed."""
    at, started = now(), time.monotonic()
    status: int | None
    try:
        status, error = deliver(), None
    except SendingFailed as failure:
        status, error = failure.status, str(failure)
    milliseconds = round((time.monotonic() - started) * 1000)
    return DeliveryAttempt(at=at, milliseconds=milliseconds, status_code=status, error=error)


def record_attempt(outgoing: Outgoing, made: DeliveryAttempt) -> None:
    outgoing.attempts = [*outgoing.attempts, made.model_dump(mode="json")][-_ATTEMPTS_KEPT:]
    if made.error is None:
        outgoing.status, outgoing.next_attempt_at = DeliveryStatus.DELIVERED, None
    elif outgoing.failures < len(RETRY_AFTER):
        outgoing.next_attempt_at = now() + RETRY_AFTER[outgoing.failures] * random.uniform(1, 1.1)
        outgoing.failures += 1
    else:
        outgoing.status, outgoing.next_attempt_at = DeliveryStatus.FAILED, None
