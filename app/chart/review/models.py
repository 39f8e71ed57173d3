from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey, Index, TextClause, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.chart.review.urgency import Urgency
from app.platform.storage.tables import AppendOnly, Ranked, Record, Table, now
from ml.vocabulary import Diagnosis

_OPEN = text("answered_at IS NULL")


def _index_where(condition: TextClause, name: str, *columns: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


class Decision(StrEnum):
    DISCHARGE = "discharge"
    MONITOR = "monitor"
    SEE_IN_PERSON = "see_in_person"
    BIOPSY = "biopsy"
    NEW_PHOTO = "new_photo"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Verdict(AppendOnly):
    __tablename__ = "verdicts"

    referral_id: Mapped[UUID] = mapped_column(ForeignKey("referrals.id", ondelete="CASCADE"), index=True)
    number: Mapped[int]  # 1 answers the referral; each later one amends the one before
    assessment_id: Mapped[UUID] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), index=True)
    reviewer_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    decision: Mapped[Decision]
    diagnosis: Mapped[Diagnosis | None]
    note: Mapped[str]
    blind: Mapped[bool] = mapped_column(default=False, server_default=false())

    reviewer: Mapped[Account] = relationship(lazy="joined")


class Referral(Record):
    """In the queue until it has a verdict. A case has at most one that is open."""

    __tablename__ = "referrals"
    __table_args__ = (
        _index_where(_OPEN, "uq_referrals_open", "case_id", unique=True),
        _index_where(_OPEN, "ix_referrals_queue", "urgency", "created_at", "id"),
        _index_where(_OPEN, "ix_referrals_due", "urgency", "due_at", "id"),
        _index_where(_OPEN, "ix_referrals_second_reads", "second_read", "urgency", "created_at", "id"),
        _index_where(_OPEN, "ix_referrals_claims", "claimant_id", "urgency", "created_at", "id"),
        _index_where(text("answered_at IS NOT NULL"), "ix_referrals_answered", "answered_at"),
    )

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    referrer_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    question: Mapped[str]
    urgency: Mapped[Urgency] = mapped_column(Ranked(Urgency))
    due_at: Mapped[datetime]
    claimant_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))
    claim_expires_at: Mapped[datetime | None]
    answered_at: Mapped[datetime | None]
    second_read: Mapped[bool] = mapped_column(default=False, server_default=false())

    claimant: Mapped[Account | None] = relationship(foreign_keys=claimant_id, lazy="joined")
    verdicts: Mapped[list[Verdict]] = relationship(
        order_by=Verdict.number, lazy="selectin", passive_deletes="all"
    )

    @property
    def claimed_by(self) -> Account | None:
        """The claimant, unless the claim has lapsed."""
        return self.claimant if self.claim_expires_at and self.claim_expires_at > now() else None

    @property
    def overdue(self) -> bool:
        return self.answered_at is None and self.due_at < now()

    @property
    def verdict(self) -> Verdict | None:
        return self.verdicts[-1] if self.verdicts else None


class BlindReader(Table):
    """A reviewer who has chosen to answer before seeing the model."""

    __tablename__ = "blind_readers"

    account_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"), primary_key=True)


class SecondReadShare(AppendOnly):
    """The latest row is in force."""

    __tablename__ = "second_read_shares"

    percent: Mapped[float]
