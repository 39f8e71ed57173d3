"""From an upload to a batch whose images are durable and waiting."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.column_choices import remember_choices
from app.chart.models import identity_key
from app.chart.registry import find_or_add_patient
from app.chart.schemas.entries import NewCase
from app.features.batches.contents import Upload, contents_of
from app.features.batches.models import Batch, BatchFile, BatchStatus, FileStatus
from app.features.batches.reading import read_batch
from app.features.batches.schemas import BatchDetail
from app.features.batches.spool import Spool
from app.features.batches.table import Entry, Matching, batch_columns, match_table, names_patients
from app.platform.clinic import Clinic
from app.platform.errors import AppError, Invalid
from app.platform.jobs.job import start_after_commit
from ml.tables.columns import Choices


def create_batch(
    clinic: Clinic, actor: Actor, *, spool: Spool, choices: Choices, key: str | None
) -> BatchDetail:
    """All or nothing. A retry under the same idempotency key gives the same batch."""
    if choices:
        spool.digest.update(json.dumps(choices, sort_keys=True).encode())
    try:
        batch_id = _batch_with_key(clinic, actor, spool, key) or _create(clinic, actor, spool, choices, key)
    except IntegrityError:
        if (winner := _batch_with_key(clinic, actor, spool, key)) is None:
            raise
        batch_id = winner
    return read_batch(clinic, actor, batch_id=batch_id)


def _batch_with_key(clinic: Clinic, actor: Actor, spool: Spool, key: str | None) -> UUID | None:
    if key is None:
        return None
    with clinic.db.read() as session:
        batch = session.scalar(select(Batch).filter_by(idempotency_key=key, created_by_id=actor.id))
    if batch and batch.request_sha256 != spool.digest.hexdigest():
        message = "Another batch has already been saved under this idempotency key."
        raise Invalid(message, code="idempotency_key_reused")
    return batch.id if batch else None


def _create(clinic: Clinic, actor: Actor, spool: Spool, choices: Choices, key: str | None) -> UUID:
    images, table = contents_of(spool.parts)
    if choices and not table:
        raise Invalid("There is no table for these columns.", field="columns")
    columns = batch_columns(clinic, actor, table, choices) if table else None
    matching = match_table(columns, images) if columns else Matching({}, [], 0)
    no_row = Entry(new=NewCase())
    entries = [matching.entries.get(image, no_row) for image in images]
    batch = Batch(
        created_by_id=actor.id,
        practice_id=actor.practice_id,
        status=BatchStatus.RUNNING,
        has_table=table is not None,
        has_patient_column=names_patients(columns) if columns else None,
        images_without_row=len(images) - len(matching.entries) if table else 0,
        rows_without_image=matching.spare_count,
        idempotency_key=key,
        request_sha256=spool.digest.hexdigest(),
    )
    with _deleting_images_if_refused(clinic) as files:
        for image, entry in zip(images, entries, strict=True):
            files.append(_store_image(clinic, image, entry))
        for name, entry in matching.spare_rows:
            files.append(BatchFile(name=name, status=FileStatus.NO_IMAGE, table_row=entry.row))
            entries.append(entry)
        with clinic.db.write() as session:
            _add_patients(session, entries[: len(images)])
            if columns:
                remember_choices(session, actor, columns)
            session.add(batch)
            session.flush()
            for number, (file, entry) in enumerate(zip(files, entries, strict=True), 1):
                file.batch_id, file.number = batch.id, number
                file.patient_key = identity_key(*entry.patient) if entry.patient else None
            session.add_all(files)
            audit(session, actor, "batch.created", subject_id=batch.id, files=str(len(images)))
            start_after_commit(session)
    return batch.id


@contextmanager
def _deleting_images_if_refused(clinic: Clinic) -> Iterator[list[BatchFile]]:
    """After any other failure the rows may have been committed, so the images are left to the sweep."""
    files: list[BatchFile] = []
    try:
        yield files
    except (AppError, IntegrityError):
        for upload_id in filter(None, (file.upload_id for file in files)):
            clinic.images.delete(upload_id)
        raise


def _store_image(clinic: Clinic, image: Upload, entry: Entry) -> BatchFile:
    file = BatchFile(name=image.name, table_row=entry.row, status=FileStatus.FAILED, error=entry.error)
    if entry.error:
        return file
    try:
        data = image.read()
    except Invalid as error:
        file.error = error.message
        return file
    file.status, file.entered, file.upload_id = FileStatus.WAITING, entry.new, uuid4()
    clinic.images.put(file.upload_id, data)
    return file


def _add_patients(session: Session, with_image: list[Entry]) -> None:
    """A patient exists from the moment that their image is held, so that they can be erased."""
    # In one order, so that two batches with the same new patients cannot deadlock.
    for identifier, issuer in sorted({entry.patient for entry in with_image if entry.patient}, key=repr):
        find_or_add_patient(session, identifier=identifier, issuer=issuer)
