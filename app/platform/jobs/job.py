"""What a feature declares to have work done in the background.

Huey forgets a task as soon as a worker takes it, so a crash would lose it. The feature's own rows therefore
say what is unfinished, and a lease on a row says that a live server is working on it.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING
from uuid import UUID

from sqlalchemy import ColumnElement, event
from sqlalchemy.orm import Mapped, Session

from app.platform.storage.tables import Record

if TYPE_CHECKING:
    from app.platform.clinic import Clinic

WAKEUPS: set[threading.Event] = set()  # one for each job that runs in this process


class Leased(Record):
    __abstract__ = True

    leased_until: Mapped[datetime | None]


@dataclass(frozen=True)
class Job:
    """`step` does a little of one row's work, and says whether to go on. It must be safe to repeat."""

    table: type[Leased]
    unfinished: Callable[[], ColumnElement[bool]]
    step: Callable[["Clinic", UUID], bool]
    workers: int


def start_after_commit(session: Session) -> None:
    """Spares new work the wait for the next look at the tables."""
    event.listen(session, "after_commit", _wake, once=True)


def _wake(_session: Session) -> None:
    for wakeup in list(WAKEUPS):
        wakeup.set()
