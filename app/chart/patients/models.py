from enum import StrEnum
from unicodedata import normalize
from uuid import UUID

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.chart.histology.models import Pathology
from app.platform.storage.tables import Record
from ml.vocabulary import Site


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    MIDLINE = "midline"


def search_key(identifier: str) -> bytes:
    """Bytes, because they sort alike in every database, whatever its collation."""
    return normalize("NFC", identifier.casefold()).encode()


class Patient(Record):
    """Only an identity. Age and the rest belong to each assessment, as they were at the time."""

    __tablename__ = "patients"
    __table_args__ = (UniqueConstraint("identifier", "issuer"), Index(None, "created_at", "id"))

    identifier: Mapped[str]
    issuer: Mapped[str]  # empty for the clinic's own identifiers, since nulls are never duplicates
    search_key: Mapped[bytes] = mapped_column(
        index=True, default=lambda row: search_key(row.get_current_parameters()["identifier"])
    )


class Lesion(Record):
    """Every case has one. A quick case's lesion has no patient."""

    __tablename__ = "lesions"

    patient_id: Mapped[UUID | None] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"), index=True)
    site: Mapped[Site | None]
    side: Mapped[Side | None]
    cancer: Mapped[Pathology | None]  # found in any of its cases; derived by `record_change`

    patient: Mapped[Patient | None] = relationship(lazy="joined")
