from datetime import date
from enum import StrEnum
from functools import cache
from uuid import UUID

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, exists
from sqlalchemy.orm import Mapped, aliased, mapped_column, relationship

from app.access.accounts.models import Account
from app.platform.storage.tables import AppendOnly, Record
from ml.vocabulary import CANCERS, Diagnosis


class Pathology(StrEnum):
    """The model's eight classes, and what lies outside them."""

    MEL = "mel"
    BCC = "bcc"
    SCC = "scc"
    AKIEC = "akiec"
    OTHER_MALIGNANT = "other_malignant"
    NV = "nv"
    BKL = "bkl"
    DF = "df"
    VASC = "vasc"
    OTHER_BENIGN = "other_benign"

    @property
    def model_class(self) -> Diagnosis | None:
        return None if self.startswith("other") else Diagnosis(self)

    @property
    def label(self) -> str:
        return self.model_class.label if self.model_class else self.replace("_", " ").capitalize()

    @property
    def is_cancer(self) -> bool:
        return self is Pathology.OTHER_MALIGNANT or self.model_class in CANCERS


MALIGNANT = tuple(pathology for pathology in Pathology if pathology.is_cancer)


class Histology(AppendOnly):
    """A case's last row stands."""

    __tablename__ = "histology"
    __table_args__ = (UniqueConstraint("case_id", "number"), Index(None, "created_at", "id"))

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"))
    number: Mapped[int]  # each after the first amends the one before
    recorded_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    diagnosis: Mapped[Pathology | None]  # None withdraws the result before
    reported_on: Mapped[date | None]
    note: Mapped[str]

    recorded_by: Mapped[Account] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_cancer(self) -> bool:
        return self.diagnosis in MALIGNANT


class MissedCancer(Record):
    """Derived, so that listing these few never means searching every result."""

    __tablename__ = "missed_cancers"
    __table_args__ = (Index(None, "created_at", "id"),)

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), unique=True)
    assessment_id: Mapped[UUID] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), index=True)


@cache  # an alias is slow to build
def stands() -> ColumnElement[bool]:
    """In a query on `Histology`: the row holds a diagnosis, and nothing has amended it."""
    later = aliased(Histology)
    amended = exists().where(later.case_id == Histology.case_id, later.number > Histology.number)
    return Histology.diagnosis.is_not(None) & ~amended
