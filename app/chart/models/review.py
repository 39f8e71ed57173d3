from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKey, Index, TextClause, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.chart.terms import Decision, Urgency
from app.platform.storage.tables import AppendOnly, Ranked, Record, Table, now
from ml.vocabulary import Diagnosis

_OPEN = text("answered_at IS NULL")


def _index_where(condition: TextClause, name: str, *columns: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


class ReviewRequest(AppendOnly):
    """A person asked for an expert, or the case was picked for a second read."""

    __tablename__ = "review_requests"

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    question: Mapped[str]
    second_read: Mapped[bool]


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
    # The case was known to be outside the model's evidence, such as a child's, when this was given.
    outside_evidence: Mapped[bool] = mapped_column(server_default=false())

    reviewer: Mapped[Account] = relationship(lazy="joined")


class Referral(Record):
    """A case's place in the queue. It is derived until a verdict answers it, and then stays as it is."""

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
    question: Mapped[str]
    urgency: Mapped[Urgency] = mapped_column(Ranked(Urgency))
    due_at: Mapped[datetime]
    claimant_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))
    claim_expires_at: Mapped[datetime | None]
    answered_at: Mapped[datetime | None]
    second_read: Mapped[bool] = mapped_column(default=False, server_default=false())

    claimant: Mapped[Account | None] = relationship(lazy="joined")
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
