"""One of a long series of transactions, none of which may hold up or fail anyone else's."""

import time
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import text
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.platform.storage.database import Database

Result = TypeVar("Result")

_PAUSE_SECONDS = 0.005  # or SQLite's one writer would be taken again before anyone waiting had woken
_TRIES = 200
_LOCK_NOT_AVAILABLE, _DEADLOCK = "55P03", "40P01"


def giving_way(db: Database, work: Callable[[Session], Result], tries: int = _TRIES) -> Result:
    """`work` may be rolled back and run again.

    From its first change it holds the change clock, for which the holder of its next row may be waiting. So
    on Postgres it backs off long before the second after which either of the two would be ended.
    """
    time.sleep(_PAUSE_SECONDS)
    try:
        with db.write() as session:
            if not db.is_sqlite:
                session.execute(text("SET LOCAL lock_timeout = '150ms'"))
            return work(session)
    except OperationalError as error:
        if tries == 1 or getattr(error.orig, "sqlstate", None) not in (_LOCK_NOT_AVAILABLE, _DEADLOCK):
            raise
    return giving_way(db, work, tries - 1)
