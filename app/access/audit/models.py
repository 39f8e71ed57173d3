from uuid import UUID

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.platform.storage.tables import AppendOnly


class AuditEvent(AppendOnly):
    """Holds ids and no patient data, and no foreign key to its subject, so it outlives an erasure."""

    __tablename__ = "audit_events"
    __table_args__ = (
        Index(None, "created_at", "id"),
        Index(None, "subject_id", "created_at", "id"),
        Index(None, "actor_id", "created_at", "id"),
        Index(None, "action", "created_at", "id"),
        Index(None, "actor_id", "action", "created_at", "id"),
    )

    actor_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))
    action: Mapped[str]  # "case.viewed": the kind of subject, then what happened to it
    subject_id: Mapped[UUID | None]
    details: Mapped[dict[str, str]] = mapped_column(JSON)

    actor: Mapped[Account | None] = relationship()
