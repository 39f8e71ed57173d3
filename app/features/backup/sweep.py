"""Deleting the objects that a crash left in the image store with no row that refers to them."""

import logging
from datetime import timedelta

from app.features.backup.stored_objects import named_among
from app.platform.clinic import Clinic
from app.platform.storage.tables import now

log = logging.getLogger("lesionwise.sweep")
_GRACE = timedelta(hours=6)  # far longer than even the largest batch takes to commit


def sweep_orphans(clinic: Clinic, *, grace: timedelta = _GRACE) -> int:
    """Only objects that this database marked are considered, so a wrong database URL deletes nothing."""
    deleted = 0
    for marked in clinic.images.marked(before=now() - grace):
        with clinic.db.engine.connect() as connection:
            named = named_among(connection, marked)
        for object_id in marked:
            clinic.images.settle(object_id, keep=object_id in named)
        deleted += len(marked) - len(named)
    if deleted:
        log.info("Deleted %d files that no record names.", deleted)
    return deleted
