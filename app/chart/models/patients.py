from datetime import date, datetime
from typing import Any
from unicodedata import normalize
from uuid import UUID

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account, FromPractice
from app.chart.body_map.pins import Pin
from app.chart.details import PatientDetails
from app.platform.storage.tables import AppendOnly, Document, Record, Table, index_where_set
from ml.vocabulary import Side, Site


def search_key(identifier: str) -> bytes:
    """Bytes, because they sort alike in every database, whatever its collation."""
    return normalize("NFC", identifier.casefold()).encode()


def identity_key(identifier: str, issuer: str | None) -> str:
    return f"{search_key(identifier).decode()}\n{issuer or ''}"


class Patient(Record):
    """A record under one identifier. Further identifiers and merged duplicates are joined to a main record.

    Only a main record has lesions and details.
    """

    __tablename__ = "patients"
    __table_args__ = (
        UniqueConstraint("identifier", "issuer"),
        Index(None, "created_at", "id"),
        *(index_where_set(column, column) for column in ("main_id", "birth_date")),
    )

    identifier: Mapped[str]
    issuer: Mapped[str]  # empty for the clinic's own identifiers, since nulls are never duplicates
    search_key: Mapped[bytes] = mapped_column(
        index=True, default=lambda row: search_key(row.get_current_parameters()["identifier"])
    )
    joined_to_id: Mapped[UUID | None]  # the record that was the main one when this was joined to it
    merged_at: Mapped[datetime | None]  # None for a further identifier
    # Derived from the joins, and from the patient's statements.
    main_id: Mapped[UUID | None] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"))
    details: Mapped[PatientDetails] = mapped_column(Document(PatientDetails), server_default="{}")
    birth_date: Mapped[date | None]
    consents_to_training: Mapped[bool | None]

    main_record: Mapped["Patient | None"] = relationship(remote_side="Patient.id")

    @property
    def main(self) -> "Patient":
        return self.main_record or self


class PatientStatement(FromPractice, AppendOnly):
    """Some of a patient's details, as someone gave them."""

    __tablename__ = "patient_statements"
    __table_args__ = (index_where_set("practice_id", "practice_id"),)

    patient_id: Mapped[UUID] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"), index=True)
    # What came with a case stands only while that case is filed under this patient.
    case_id: Mapped[UUID | None] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    said: Mapped[dict[str, Any]] = mapped_column(JSON)  # fields of `PatientDetails`; null takes one back

    author: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class OwnSystem(Table):
    """An issuer that stands for the clinic itself."""

    __tablename__ = "own_systems"

    system: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]


class NameWord(Table):
    """Derived, so that a search finds any word of a name through an index."""

    __tablename__ = "name_words"

    word: Mapped[bytes] = mapped_column(primary_key=True)
    patient_id: Mapped[UUID] = mapped_column(
        ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True, index=True
    )


class NamesPatient:
    """For a row outside the chart that names a patient, who may have no record yet. Erasure deletes it."""

    patient_key: Mapped[str | None] = mapped_column(index=True)  # from `identity_key`


class Lesion(Record):
    """Every case has one. A quick case's lesion has no patient."""

    __tablename__ = "lesions"
    __table_args__ = (Index(None, "patient_id", "number"),)

    patient_id: Mapped[UUID | None] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"))
    number: Mapped[int | None]  # counted from 1 within the patient
    # If it came under a further identifier or a merged record: that record, and the number it had there.
    filed_under_id: Mapped[UUID | None]
    number_before_merge: Mapped[int | None]
    side: Mapped[Side | None]
    label: Mapped[str | None]
    pin: Mapped[Pin | None] = mapped_column(Document(Pin))
    site: Mapped[Site | None]  # derived from what its cases say

    patient: Mapped[Patient | None] = relationship(lazy="joined")
