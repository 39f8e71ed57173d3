from datetime import date
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.chart.terms import MALIGNANT, Action
from app.platform.storage.tables import AppendOnly
from ml.vocabulary import Diagnosis, Invasion, Margins, Pathology


class Plan(AppendOnly):
    """Replaces the case's plan before it."""

    __tablename__ = "plans"
    __table_args__ = (UniqueConstraint("case_id", "number"),)

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"))
    number: Mapped[int]
    assessment_id: Mapped[UUID] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    action: Mapped[Action]
    recall_on: Mapped[date | None]
    cancels_biopsy: Mapped[bool]
    note: Mapped[str]

    author: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class Impression(AppendOnly):
    """A clinician's own opinion, beside the model's."""

    __tablename__ = "impressions"

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    assessment_id: Mapped[UUID | None] = mapped_column(  # None if given before any result was shown
        ForeignKey("assessments.id", ondelete="CASCADE"), index=True
    )
    diagnosis: Mapped[Diagnosis | None]
    disagrees: Mapped[bool]
    note: Mapped[str]

    author: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class Histology(AppendOnly):
    """A result for one specimen. It amends that specimen's result before it."""

    __tablename__ = "histology"
    __table_args__ = (UniqueConstraint("case_id", "number"),)

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"))
    number: Mapped[int]
    specimen: Mapped[int]  # counted from 1 within the case
    recorded_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    diagnosis: Mapped[Pathology | None]  # None withdraws the specimen
    invasion: Mapped[Invasion | None]
    breslow_mm: Mapped[float | None]
    margins: Mapped[Margins | None]
    wording: Mapped[str]
    reported_on: Mapped[date | None]
    note: Mapped[str]

    recorded_by: Mapped[Account] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_cancer(self) -> bool:
        return self.diagnosis in MALIGNANT


class Acknowledgement(AppendOnly):
    """Someone has read a verdict or a histology result."""

    __tablename__ = "acknowledgements"

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))  # None if a migration added it
    subject_id: Mapped[UUID]
