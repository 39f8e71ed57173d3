from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.jobs.job import Leased
from app.platform.storage.tables import Record

TEST_EVENT = "webhook.test"


class EventType(StrEnum):
    ASSESSED = "case.assessed"
    REFERRED = "case.referred"
    REVIEWED = "case.reviewed"
    CHANGED = "case.changed"
    VISIT_SIGNED = "visit.signed"


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Webhook(Leased):
    """The lease is on the target, so a slow one occupies one worker however much it is owed."""

    __tablename__ = "webhooks"

    url: Mapped[str]
    events: Mapped[list[str]] = mapped_column(JSON)
    paused: Mapped[bool]
    secret: Mapped[str]  # not a hash: signing needs it
    old_secret: Mapped[str | None]
    old_secret_until: Mapped[datetime | None]


class Outgoing(Record):
    """Something to deliver, which is tried until it arrives or is given up on."""

    __abstract__ = True

    status: Mapped[DeliveryStatus]
    next_attempt_at: Mapped[datetime | None]  # set while it is pending
    failures: Mapped[int]  # since it was last asked for
    attempts: Mapped[list[dict[str, Any]]] = mapped_column(JSON)


class Delivery(Outgoing):
    """One event for one target. Its id is the `webhook-id` of every attempt."""

    __tablename__ = "webhook_deliveries"
    __table_args__ = (
        Index(None, "webhook_id", "created_at", "id"),
        Index(None, "webhook_id", "status", "created_at", "id"),
        Index(None, "webhook_id", "next_attempt_at"),
    )

    webhook_id: Mapped[UUID] = mapped_column(ForeignKey("webhooks.id", ondelete="CASCADE"))
    case_id: Mapped[UUID | None] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    type: Mapped[str]
    data: Mapped[dict[str, str]] = mapped_column(JSON)


class WriteBackTarget(Leased):
    """An EHR, by its id, that has been set to take the letters of signed visits."""

    __tablename__ = "write_back_targets"

    enabled: Mapped[bool]


class WriteBack(Outgoing):
    """One visit for one EHR. Each signature makes it due again."""

    __tablename__ = "write_backs"
    __table_args__ = (
        UniqueConstraint("visit_id", "ehr_id"),
        Index(None, "ehr_id", "created_at", "id"),
        Index(None, "status", "ehr_id"),
        Index(None, "ehr_id", "next_attempt_at"),
    )

    ehr_id: Mapped[UUID] = mapped_column(ForeignKey("write_back_targets.id"))
    visit_id: Mapped[UUID] = mapped_column(ForeignKey("visits.id", ondelete="CASCADE"))
    signature_id: Mapped[UUID]
    charts: Mapped[list[str]] = mapped_column(JSON)  # the EHR's ids of the patients whom it was sent for
    created: Mapped[list[str]] = mapped_column(JSON)  # such as "DocumentReference/7"
    in_doubt: Mapped[str | None]  # the type of a resource that was sent, with no answer yet
