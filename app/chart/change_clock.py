"""The time of a change, in the order of commits, so that a reader who resumes from a time misses nothing."""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.chart.models import Case
from app.platform.storage.tables import now

_ADVISORY_LOCK = 0x4C57_4348
_LAST_CHANGE = select(func.max(Case.updated_at))


def change_time(session: Session) -> datetime:
    """Later than every committed change, whatever this server's clock says.

    Other changes wait from here until the transaction ends, so lock every row that it needs first.
    """
    connection = session.connection()
    if connection.dialect.name == "postgresql":  # SQLite has one writer anyway
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    last = connection.scalar(_LAST_CHANGE)
    return max(now(), last + timedelta(microseconds=1)) if last else now()
