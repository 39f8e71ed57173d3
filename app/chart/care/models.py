from datetime import date
from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.platform.storage.tables import AppendOnly
from ml.vocabulary import Diagnosis


class Action(StrEnum):
    DISCHARGE = "discharge"
    MONITOR = "monitor"
    BIOPSY = "biopsy"
    EXCISE = "excise"
    TREAT = "treat"
    REFER_ONWARD = "refer_onward"

    @property
    def label(self) -> str:
        return "Treat without histology" if self is Action.TREAT else self.replace("_", " ").capitalize()

    @property
    def takes_specimen(self) -> bool:
        return self in (Action.BIOPSY, Action.EXCISE)


class Need(StrEnum):
    """What a case asks of its clinician now."""

    CANCER_PLAN = "cancer_plan"
    PLAN = "plan"
    ANSWER = "answer"
    RETAKE = "retake"


class Plan(AppendOnly):
    """A case's last plan stands."""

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
