from unicodedata import normalize
from uuid import UUID

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.platform.storage.tables import Record
from ml.vocabulary import Side, Site


def search_key(identifier: str) -> bytes:
    """Bytes, because they sort alike in every database, whatever its collation."""
    return normalize("NFC", identifier.casefold()).encode()


def identity_key(identifier: str, issuer: str | None) -> str:
    return f"{search_key(identifier).decode()}\n{issuer or ''}"


class Patient(Record):
    """Only an identity. Age and skin type are derived from what the patient's cases say."""

    __tablename__ = "patients"
    __table_args__ = (UniqueConstraint("identifier", "issuer"), Index(None, "created_at", "id"))

    identifier: Mapped[str]
    issuer: Mapped[str]  # empty for the clinic's own identifiers, since nulls are never duplicates
    search_key: Mapped[bytes] = mapped_column(
        index=True, default=lambda row: search_key(row.get_current_parameters()["identifier"])
    )


class NamesPatient:
    """For a row outside the chart that names a patient, who may have no record yet. Erasure deletes it."""

    patient_key: Mapped[str | None] = mapped_column(index=True)  # from `identity_key`


class Lesion(Record):
    """Every case has one. A quick case's lesion has no patient."""

    __tablename__ = "lesions"

    patient_id: Mapped[UUID | None] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"), index=True)
    side: Mapped[Side | None]
    label: Mapped[str | None]
    site: Mapped[Site | None]  # derived from what its cases say

    patient: Mapped[Patient | None] = relationship(lazy="joined")
