from datetime import date, datetime, timedelta
from uuid import UUID

from sqlalchemy import JSON, ForeignKey, Index, TextClause, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.chart.queue_rules import QueueRules
from app.chart.terms import Decision, Urgency, span_of
from app.platform.storage.tables import AppendOnly, Document, Ranked, Record, Table, now
from ml.vocabulary import Pathology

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
    set_later = ("undone_at",)

    referral_id: Mapped[UUID] = mapped_column(ForeignKey("referrals.id", ondelete="CASCADE"), index=True)
    number: Mapped[int]  # 1 answers the referral; each later one amends the one before
    assessment_id: Mapped[UUID] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), index=True)
    reviewer_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    decision: Mapped[Decision]
    within_days: Mapped[int | None]
    diagnosis: Mapped[Pathology | None]
    diagnosis_name: Mapped[str | None]
    note: Mapped[str]
    blind: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The case was known to be outside the model's evidence, such as a child's, when this was given.
    outside_evidence: Mapped[bool] = mapped_column(server_default=false())
    undone_at: Mapped[datetime | None]

    reviewer: Mapped[Account] = relationship(lazy="joined")

    @property
    def due_on(self) -> date | None:
        return self.created_at.date() + timedelta(self.within_days) if self.within_days else None

    @property
    def advice(self) -> str:
        if not self.within_days:
            return self.decision.label
        when = ", and see again in" if self.decision is Decision.MONITOR else " within"
        return f"{self.decision.label}{when} {span_of(self.within_days)}"

    @property
    def impression(self) -> str | None:
        label = self.diagnosis and self.diagnosis.label
        return f"{label} ({self.diagnosis_name})" if self.diagnosis_name else label


class Referral(Record):
    """A case's place in the queue. It is derived until a verdict answers it, and then stays as it is."""

    __tablename__ = "referrals"
    __table_args__ = (
        _index_where(_OPEN, "uq_referrals_open", "case_id", unique=True),
        _index_where(_OPEN, "ix_referrals_queue", "urgency", "created_at", "id"),
        _index_where(_OPEN, "ix_referrals_due", "urgency", "due_at", "id"),
        _index_where(_OPEN, "ix_referrals_second_reads", "second_read", "urgency", "created_at", "id"),
        _index_where(_OPEN, "ix_referrals_claims", "claimant_id", "urgency", "created_at", "id"),
        _index_where(_OPEN, "ix_referrals_assigned", "assignee_id", "urgency", "created_at", "id"),
        _index_where(text("answered_at IS NOT NULL"), "ix_referrals_answered", "answered_at"),
    )

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    question: Mapped[str]
    urgency: Mapped[Urgency] = mapped_column(Ranked(Urgency))
    due_at: Mapped[datetime]
    claimant_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))
    claim_expires_at: Mapped[datetime | None]
    assignee_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))
    answered_at: Mapped[datetime | None]
    second_read: Mapped[bool] = mapped_column(default=False, server_default=false())

    claimant: Mapped[Account | None] = relationship(lazy="joined", foreign_keys=claimant_id)
    assignee: Mapped[Account | None] = relationship(foreign_keys=assignee_id, lazy="selectin")
    verdicts: Mapped[list[Verdict]] = relationship(
        primaryjoin=lambda: (Referral.id == Verdict.referral_id) & Verdict.undone_at.is_(None),
        order_by=Verdict.number,
        lazy="selectin",
        passive_deletes="all",
    )

    @property
    def claimed_by(self) -> Account | None:
        """The claimant, unless the claim has lapsed or they can no longer answer."""
        holds = self.claim_expires_at and self.claim_expires_at > now()
        return self.claimant if holds and self.claimant and self.claimant.can_review else None

    @property
    def assigned_to(self) -> Account | None:
        return self.assignee if self.assignee and self.assignee.can_review else None

    @property
    def overdue(self) -> bool:
        return self.answered_at is None and self.due_at < now()

    @property
    def verdict(self) -> Verdict | None:
        return self.verdicts[-1] if self.verdicts else None


class QueueSetting(AppendOnly):
    """The latest row is in force."""

    __tablename__ = "queue_settings"

    rules: Mapped[QueueRules] = mapped_column(Document(QueueRules))


class SavedPhrases(Table):
    """What a reviewer often writes in a note."""

    __tablename__ = "saved_phrases"

    account_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    phrases: Mapped[list[str]] = mapped_column(JSON)


class SecondReadShare(AppendOnly):
    """The latest row is in force."""

    __tablename__ = "second_read_shares"

    percent: Mapped[float]
