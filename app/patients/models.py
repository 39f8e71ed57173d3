from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.storage.tables import Record
from ml.vocabulary import Site


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    MIDLINE = "midline"


class Patient(Record):
    """Only an identity. Age and the rest belong to each assessment, as they were at the time."""

    __tablename__ = "patients"
    __table_args__ = (UniqueConstraint("identifier", "issuer"),)

    identifier: Mapped[str]
    issuer: Mapped[str]  # empty for the clinic's own identifiers, since nulls are never duplicates


class Lesion(Record):
    """Every case has one. A quick case's lesion has no patient."""

    __tablename__ = "lesions"

    patient_id: Mapped[UUID | None] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"), index=True)
    site: Mapped[Site | None]
    side: Mapped[Side | None]

    patient: Mapped[Patient | None] = relationship(lazy="joined")
