"""Cancelling and deleting a batch. The cases that it has made are never touched."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor, Role
from app.access.audit.trail import audit
from app.features.batches.models import Batch, BatchFile, BatchStatus, FileStatus
from app.features.batches.reading import find_batch, read_batch
from app.features.batches.schemas import BatchDetail, BatchView
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden
from app.platform.storage.tables import now

KEPT_FOR = timedelta(days=30)


def may_end(actor: Actor, batch: Batch | BatchView) -> bool:
    return batch.created_by.id == actor.id or actor.has_role(Role.ADMIN)


def cancel_batch(clinic: Clinic, actor: Actor, *, batch_id: UUID) -> BatchDetail:
    with _dropping_uploads(clinic, actor, batch_id) as session:
        waiting = update(BatchFile).filter_by(batch_id=batch_id, status=FileStatus.WAITING)
        cancel = waiting.values(status=FileStatus.CANCELLED, entered=None, upload_id=None)
        if session.connection().execute(cancel).rowcount:
            session.execute(
                update(Batch).filter_by(id=batch_id).values(status=BatchStatus.CANCELLED, ended_at=now())
            )
            audit(session, actor, "batch.cancelled", subject_id=batch_id)
    return read_batch(clinic, actor, batch_id=batch_id)


def delete_batch(clinic: Clinic, actor: Actor, *, batch_id: UUID) -> None:
    with _dropping_uploads(clinic, actor, batch_id) as session:
        session.execute(delete(Batch).filter_by(id=batch_id))
        audit(session, actor, "batch.deleted", subject_id=batch_id)


def prune_batches(clinic: Clinic) -> None:
    """File names may identify people, and one with no case or patient is reached by no erasure."""
    with clinic.db.read() as session:
        old = session.scalars(select(Batch.id).where(Batch.ended_at < now() - KEPT_FOR)).all()
    for batch_id in old:
        with clinic.db.write() as session:
            session.execute(delete(Batch).filter_by(id=batch_id))


@contextmanager
def _dropping_uploads(clinic: Clinic, actor: Actor, batch_id: UUID) -> Iterator[Session]:
    with clinic.db.read() as session:
        if not may_end(actor, find_batch(session, actor, batch_id)):
            raise Forbidden("Only whoever sent the batch, or an admin, can do this.")
        upload_ids = list(
            filter(None, session.scalars(select(BatchFile.upload_id).filter_by(batch_id=batch_id)))
        )
    for upload_id in upload_ids:
        clinic.images.mark(upload_id)
    with clinic.db.write() as session:
        yield session
    for upload_id in upload_ids:
        clinic.images.delete(upload_id)
