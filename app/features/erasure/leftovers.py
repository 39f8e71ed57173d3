"""What an erasure's transaction cannot remove: the images, and old bytes in SQLite's files."""

import logging
import threading

from sqlalchemy import Connection, delete, select
from sqlalchemy.exc import OperationalError

from app.features.erasure.models import Leftover
from app.platform.clinic import Clinic
from app.platform.errors import Unavailable

log = logging.getLogger("lesionwise.erasure")
_IDS_AT_A_TIME = 500
_WAIT_FOR_READERS_MS = 3000
_ONE_AT_A_TIME = threading.Lock()  # two rewrites would each find the other in the way


def clear_leftovers(clinic: Clinic) -> bool:
    """Finish every erasure, whoever began it; False if something must be tried again. Safe to repeat."""
    with _ONE_AT_A_TIME:
        return _clear(clinic)


def _clear(clinic: Clinic) -> bool:
    with clinic.db.read() as session:
        object_ids = session.scalars(select(Leftover.id)).all()
    if not object_ids:
        return True
    try:
        for object_id in object_ids:
            clinic.images.delete(object_id)
        if clinic.db.is_sqlite and not _rewrite_sqlite(clinic):
            return False
        with clinic.db.write() as session:
            for start in range(0, len(object_ids), _IDS_AT_A_TIME):
                done = object_ids[start : start + _IDS_AT_A_TIME]
                session.execute(delete(Leftover).where(Leftover.id.in_(done)))
    except (Unavailable, OperationalError):
        log.warning("An erasure is unfinished, and will be tried again.", exc_info=True)
        return False
    return True


def _rewrite_sqlite(clinic: Clinic) -> bool:
    """`secure_delete` blanks a deleted row, but not the copies that it left when it moved between pages.

    SQLite's `rebuildPage` leaves those in a page's unused middle, in tables and indexes alike. Nothing says
    which pages hold one, and no statement clears that space short of writing the whole tree anew.
    """
    with clinic.db.write() as turn, clinic.db.engine.connect() as connection:
        turn.commit()  # other writes now queue for their turn, however long: SQLite's own lock would time out
        connection.detach()  # its timeout must not reach the pool
        connection.exec_driver_sql(f"PRAGMA busy_timeout={_WAIT_FOR_READERS_MS}")
        # Behind a long read, such as a backup, each rewrite would only add a copy of the database to the log.
        if not _empty_log(connection):
            return False
        try:
            connection.exec_driver_sql("VACUUM")
        finally:  # a rewrite that filled the disk must give the space back
            emptied = _empty_log(connection)
        return emptied


def _empty_log(connection: Connection) -> bool:
    busy, _, _ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
    return not busy
