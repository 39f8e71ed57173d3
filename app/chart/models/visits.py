from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, select
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account, FromPractice
from app.chart.models.documents import StoredResult
from app.chart.models.patients import Patient
from app.platform.storage.tables import AppendOnly, Document, Record, index_where_set


class Visit(FromPractice, Record):
    __tablename__ = "visits"
    __table_args__ = (
        Index(None, "created_at", "id"),
        Index(None, "author_id", "created_at", "id"),
        index_where_set("practice_id", "practice_id", "created_at", "id"),
        index_where_set("pending_at", "created_at", "id", "pending_at"),
    )

    # The record that it was opened under, so that it follows a merge and the undoing of one.
    patient_id: Mapped[UUID] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    note: Mapped[str] = mapped_column(default="")
    # For the list of unfinished visits: the last change that a signature may not cover.
    pending_at: Mapped[datetime | None]

    patient: Mapped[Patient] = relationship()
    author: Mapped[Account] = relationship(lazy="joined", innerjoin=True)

    @classmethod
    def of(cls, patient: Patient) -> ColumnElement[bool]:
        """`patient` is a main record."""
        records = select(Patient.id).where((Patient.id == patient.id) | (Patient.main_id == patient.id))
        return cls.patient_id.in_(records)


class TrayPhoto(Record):
    """A photo that waits for its place. Its bytes are in the image store under its id."""

    __tablename__ = "tray_photos"
    __table_args__ = (UniqueConstraint("visit_id", "sha256"), index_where_set("file_at", "file_at"))

    visit_id: Mapped[UUID] = mapped_column(ForeignKey("visits.id", ondelete="CASCADE"))
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    sha256: Mapped[str]
    result: Mapped[StoredResult] = mapped_column(Document(StoredResult))  # with no site known
    file_at: Mapped[datetime | None]  # when a worrying one becomes a case, placed or not
    removed_at: Mapped[datetime | None]


class Signature(AppendOnly):
    __tablename__ = "visit_signatures"
    __table_args__ = (UniqueConstraint("visit_id", "number"),)

    visit_id: Mapped[UUID] = mapped_column(ForeignKey("visits.id", ondelete="CASCADE"))
    number: Mapped[int]
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    version: Mapped[str]  # of the visit, as its author saw it
    note: Mapped[str]

    author: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class PhoneLink(Record):
    """Lets a phone add photos to one visit, in its author's name."""

    __tablename__ = "phone_links"

    visit_id: Mapped[UUID] = mapped_column(ForeignKey("visits.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"), index=True)
    token_hash: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[datetime]
    connected: Mapped[bool] = mapped_column(default=False)
    uploads: Mapped[int] = mapped_column(default=0)  # refused ones too
