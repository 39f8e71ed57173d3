"""The background job that sends what is due."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, delete, exists, select

from app.features.webhooks.schemas import Event
from app.features.webhooks.signing import signed_headers
from app.platform.clinic import Clinic
from app.platform.jobs.job import Job
from app.platform.outbound.sending import send
from app.platform.outbox.models import Delivery, DeliveryStatus, Webhook
from app.platform.outbox.retrying import attempt, record_attempt
from app.platform.storage.tables import now

MAX_WEBHOOKS = 16
KEPT_FOR = timedelta(days=30)
_PRUNED_AT_ONCE = 1000


def deliver_next(clinic: Clinic, webhook_id: UUID) -> bool:
    due = select(Webhook, Delivery).where(Webhook.id == webhook_id, _is_due())
    with clinic.db.read() as session:
        found = session.execute(due.order_by(Delivery.next_attempt_at).limit(1)).first()
    if found is None:
        return False
    webhook, delivery = found
    made = attempt(lambda: _post(webhook, delivery))
    with clinic.db.write() as session:
        if current := session.get(Delivery, delivery.id, with_for_update=True):  # unless erased meanwhile
            record_attempt(current, made)
    return True


def _is_due() -> ColumnElement[bool]:
    return (Delivery.webhook_id == Webhook.id) & (Delivery.next_attempt_at <= now()) & ~Webhook.paused


def _post(webhook: Webhook, delivery: Delivery) -> int:
    event = Event.model_validate(
        {"type": delivery.type, "timestamp": delivery.created_at, "data": delivery.data}
    )
    body = event.model_dump_json().encode()
    keys = [webhook.secret]
    if webhook.old_secret and webhook.old_secret_until and now() < webhook.old_secret_until:
        keys.append(webhook.old_secret)
    headers = signed_headers(keys, message_id=str(delivery.id), sent_at=now(), body=body)
    return send("POST", webhook.url, {"Content-Type": "application/json", **headers}, body).status


def prune_deliveries(clinic: Clinic) -> None:
    """What is still pending, as for a paused webhook, is kept however old."""
    old = select(Delivery.id).where(
        Delivery.webhook_id.in_(select(Webhook.id)),
        Delivery.status.in_((DeliveryStatus.DELIVERED, DeliveryStatus.FAILED)),
        Delivery.created_at < now() - KEPT_FOR,
    )
    pruned = _PRUNED_AT_ONCE
    while pruned == _PRUNED_AT_ONCE:
        with clinic.db.write() as session:
            some = delete(Delivery).where(Delivery.id.in_(old.limit(_PRUNED_AT_ONCE)))
            pruned = session.connection().execute(some).rowcount


# A worker for every possible target, so that none waits for another.
DELIVERING = Job(Webhook, lambda: exists().where(_is_due()), deliver_next, workers=MAX_WEBHOOKS)
