"""Recording events, in the same transaction as the change that they report."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.platform.jobs.job import start_after_commit
from app.platform.outbox.models import (
    Delivery,
    DeliveryStatus,
    EventType,
    Outgoing,
    Webhook,
    WriteBack,
    WriteBackTarget,
)
from app.platform.storage.tables import now

# A second server may be deleting the webhook, and that must not fail the upload.
_SUBSCRIPTIONS = select(Webhook.id, Webhook.events).with_for_update(read=True, key_share=True)


class Event(NamedTuple):
    type: str
    ids: dict[str, UUID]  # an event holds nothing else, so it can leak nothing about a patient


def publish(session: Session, events: Sequence[Event]) -> None:
    """Each subscriber gets its events in this order."""
    for webhook_id, wanted in session.connection().execute(_SUBSCRIPTIONS).all() if events else ():
        for event in events:
            if event.type in wanted:
                add_delivery(session, webhook_id, event)
    for event in events:
        if event.type == EventType.VISIT_SIGNED:
            _add_write_backs(session, **event.ids)


def _add_write_backs(session: Session, *, visit_id: UUID, signature_id: UUID) -> None:
    for ehr_id in session.scalars(select(WriteBackTarget.id).filter_by(enabled=True)).all():
        row = session.scalar(select(WriteBack).filter_by(ehr_id=ehr_id, visit_id=visit_id).with_for_update())
        row = row or WriteBack(ehr_id=ehr_id, visit_id=visit_id, charts=[], created=[])
        row.signature_id, row.attempts = signature_id, []
        make_due(session, row)
        session.add(row)


def add_delivery(session: Session, webhook_id: UUID, event: Event) -> Delivery:
    delivery = Delivery(
        webhook_id=webhook_id,
        case_id=event.ids.get("case_id"),
        type=event.type,
        data={name: str(value) for name, value in event.ids.items()},
        attempts=[],
    )
    session.add(delivery)
    make_due(session, delivery)
    return delivery


def make_due(session: Session, delivery: Outgoing) -> None:
    delivery.status, delivery.next_attempt_at, delivery.failures = DeliveryStatus.PENDING, now(), 0
    start_after_commit(session)
