"""What was sent to a webhook, and an admin's requests to send more."""

from uuid import UUID

from sqlalchemy import select, update

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.features.webhooks.schemas import DeliveryFilter, DeliveryView, WebhookView
from app.features.webhooks.subscriptions import find_webhook, webhook_view
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.jobs.job import start_after_commit
from app.platform.outbox.events import Event, add_delivery, make_due
from app.platform.outbox.models import TEST_EVENT, Delivery, DeliveryStatus
from app.platform.storage.paging import Page, fetch_page


def send_test_event(clinic: Clinic, actor: Actor, *, webhook_id: UUID) -> DeliveryView:
    with clinic.db.write() as session:
        find_webhook(session, webhook_id, lock=True)
        audit(session, actor, "webhook.tested", subject_id=webhook_id)
        return DeliveryView.model_validate(
            add_delivery(session, webhook_id, Event(TEST_EVENT, {"webhook_id": webhook_id}))
        )


def list_deliveries(clinic: Clinic, *, webhook_id: UUID, where: DeliveryFilter) -> Page[DeliveryView]:
    chosen = where.model_dump(include={"status"}, exclude_none=True)
    with clinic.db.read() as session:
        deliveries, cursor = fetch_page(
            session,
            select(Delivery).filter_by(webhook_id=find_webhook(session, webhook_id).id, **chosen),
            where,
            order=(Delivery.created_at, Delivery.id),
            descending=True,
        )
    return Page[DeliveryView](items=[DeliveryView.model_validate(row) for row in deliveries], next=cursor)


def redeliver(clinic: Clinic, actor: Actor, *, webhook_id: UUID, delivery_id: UUID) -> DeliveryView:
    with clinic.db.write() as session:
        find = select(Delivery).filter_by(id=delivery_id, webhook_id=webhook_id).with_for_update()
        if (delivery := session.scalar(find)) is None:
            raise NotFound("There is no such delivery.")
        make_due(session, delivery)
        audit(session, actor, "webhook.redelivered", subject_id=webhook_id, delivery_id=str(delivery_id))
        return DeliveryView.model_validate(delivery)


def redeliver_undelivered(clinic: Clinic, actor: Actor, *, webhook_id: UUID) -> WebhookView:
    with clinic.db.write() as session:
        webhook = find_webhook(session, webhook_id, lock=True)
        session.execute(
            update(Delivery)
            .where(Delivery.status.in_((DeliveryStatus.PENDING, DeliveryStatus.FAILED)))
            .filter_by(webhook_id=webhook_id)
            .values(status=DeliveryStatus.PENDING, next_attempt_at=Delivery.created_at, failures=0)
        )
        audit(session, actor, "webhook.redelivered", subject_id=webhook_id)
        start_after_commit(session)
        return webhook_view(session, webhook)
