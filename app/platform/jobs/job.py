"""What a feature declares to have work done in the background.

Huey forgets a task as soon as a worker takes it, so a crash would lose it. The feature's own rows therefore
say what is unfinished, and a lease on a row says that a live server is working on it.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, event
from sqlalchemy.orm import Mapped, Session

from app.platform.clinic import Clinic
from app.platform.storage.tables import Record

WAKEUPS: set[threading.Event] = set()  # one for each job that runs in this process


class Leased(Record):
    """A row that one server at a time works on. When its lease lapses, any server may take it over."""

    __abstract__ = True

    leased_until: Mapped[datetime | None]


@dataclass(frozen=True)
class Job:
    """Work on each row of `table` that is `unfinished`.

    `step` does a little of one row's work and returns whether more is left. It must be safe to repeat.
    """

    table: type[Leased]
    unfinished: Callable[[], ColumnElement[bool]]
    step: Callable[[Clinic, UUID], bool]
    workers: int


@dataclass(frozen=True)
class Chore:
    """Periodic work. Every server schedules it, so it must be safe to repeat."""

    run: Callable[[Clinic], object]
    minute: str = "*"  # as in a crontab


def start_after_commit(session: Session) -> None:
    """Wake this process's jobs as soon as the session commits, rather than at their next poll."""
    event.listen(session, "after_commit", _wake, once=True)


def _wake(_session: Session) -> None:
    for wakeup in list(WAKEUPS):
        wakeup.set()
