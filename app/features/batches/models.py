from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account, FromPractice
from app.chart.models import NamesPatient
from app.chart.schemas.entries import NewCase
from app.platform.jobs.job import Leased
from app.platform.storage.tables import Document, Record


class BatchStatus(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class FileStatus(StrEnum):
    WAITING = "waiting"
    ASSESSED = "assessed"
    FAILED = "failed"
    SKIPPED = "skipped"  # the patient already has a case with this image
    CANCELLED = "cancelled"
    NO_IMAGE = "no_image"  # not a file: a row of the table that names none


class Batch(FromPractice, Leased):
    __tablename__ = "batches"
    __table_args__ = (
        Index(None, "created_at", "id"),
        Index(None, "created_by_id", "created_at", "id"),
        UniqueConstraint("idempotency_key", "created_by_id"),
    )

    created_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    status: Mapped[BatchStatus] = mapped_column(index=True)
    ended_at: Mapped[datetime | None]
    has_table: Mapped[bool]
    has_patient_column: Mapped[bool | None]
    images_without_row: Mapped[int]
    rows_without_image: Mapped[int]
    idempotency_key: Mapped[str | None]
    request_sha256: Mapped[str]

    created_by: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class BatchFile(NamesPatient, Record):
    """A file's name may identify the patient, so the row is erased with its case or the patient it names."""

    __tablename__ = "batch_files"
    __table_args__ = (UniqueConstraint("batch_id", "number"), Index(None, "batch_id", "status", "number"))

    batch_id: Mapped[UUID] = mapped_column(ForeignKey("batches.id", ondelete="CASCADE"))
    number: Mapped[int]
    name: Mapped[str]
    status: Mapped[FileStatus]
    table_row: Mapped[int | None]
    # These two are kept only while it waits.
    entered: Mapped[NewCase | None] = mapped_column(Document(NewCase))
    upload_id: Mapped[UUID | None] = mapped_column(index=True)
    tries: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    case_id: Mapped[UUID | None] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
