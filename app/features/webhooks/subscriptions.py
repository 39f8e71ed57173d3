"""Creating, changing and deleting webhooks."""

from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.features.webhooks.delivering import MAX_WEBHOOKS
from app.features.webhooks.schemas import NewWebhook, WebhookChange, WebhookView, WebhookWithSecret
from app.features.webhooks.signing import new_secret
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound
from app.platform.jobs.job import start_after_commit
from app.platform.outbox.models import Delivery, DeliveryStatus, Webhook
from app.platform.storage.tables import now

_OLD_SECRET_LASTS = timedelta(hours=24)


def create_webhook(clinic: Clinic, actor: Actor, *, new: NewWebhook) -> WebhookWithSecret:
    with clinic.db.write() as session:
        if len(session.scalars(select(Webhook.id)).all()) >= MAX_WEBHOOKS:
            raise Conflict(
                f"There are {MAX_WEBHOOKS} webhooks already. Delete one.", code="too_many_webhooks"
            )
        webhook = Webhook(**new.model_dump(mode="json"), paused=False, secret=new_secret())
        session.add(webhook)
        audit(session, actor, "webhook.created", subject_id=webhook.id, host=new.url.host or "")
        return WebhookWithSecret(**dict(webhook_view(session, webhook)), secret=webhook.secret)


def list_webhooks(clinic: Clinic) -> list[WebhookView]:
    with clinic.db.read() as session:
        webhooks = session.scalars(select(Webhook).order_by(Webhook.created_at)).all()
        return [webhook_view(session, webhook) for webhook in webhooks]


def read_webhook(clinic: Clinic, *, webhook_id: UUID) -> WebhookView:
    with clinic.db.read() as session:
        return webhook_view(session, find_webhook(session, webhook_id))


def change_webhook(clinic: Clinic, actor: Actor, *, webhook_id: UUID, change: WebhookChange) -> WebhookView:
    with clinic.db.write() as session:
        webhook = find_webhook(session, webhook_id, lock=True)
        for name, value in change.model_dump(mode="json", exclude_none=True).items():
            setattr(webhook, name, value)
        details = {"host": change.url.host or ""} if change.url else {}
        paused = str(webhook.paused).lower()
        audit(session, actor, "webhook.changed", subject_id=webhook.id, paused=paused, **details)
        start_after_commit(session)
        return webhook_view(session, webhook)


def replace_secret(clinic: Clinic, actor: Actor, *, webhook_id: UUID) -> WebhookWithSecret:
    with clinic.db.write() as session:
        webhook = find_webhook(session, webhook_id, lock=True)
        webhook.old_secret, webhook.old_secret_until = webhook.secret, now() + _OLD_SECRET_LASTS
        webhook.secret = new_secret()
        audit(session, actor, "webhook.secret_replaced", subject_id=webhook.id)
        return WebhookWithSecret(**dict(webhook_view(session, webhook)), secret=webhook.secret)


def delete_webhook(clinic: Clinic, actor: Actor, *, webhook_id: UUID) -> None:
    with clinic.db.write() as session:
        session.delete(find_webhook(session, webhook_id, lock=True))
        audit(session, actor, "webhook.deleted", subject_id=webhook_id)


def find_webhook(session: Session, webhook_id: UUID, *, lock: bool = False) -> Webhook:
    # FOR NO KEY UPDATE, which does not hold up the uploads that add deliveries.
    if webhook := session.get(Webhook, webhook_id, with_for_update={"key_share": True} if lock else None):
        return webhook
    raise NotFound("There is no such webhook.")


def webhook_view(session: Session, webhook: Webhook) -> WebhookView:
    count = select(func.count()).select_from(Delivery).filter_by(webhook_id=webhook.id)
    counts = {
        status.value: session.scalar(count.filter_by(status=status))
        for status in (DeliveryStatus.PENDING, DeliveryStatus.FAILED)
    }
    stored = {name: getattr(webhook, name) for name in WebhookView.model_fields if name not in counts}
    return WebhookView.model_validate(stored | counts)
