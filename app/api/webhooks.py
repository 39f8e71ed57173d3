from typing import Annotated
from uuid import UUID

from fastapi import Query

from app.features.webhooks import delivery_log, subscriptions
from app.features.webhooks.schemas import (
    DeliveryFilter,
    DeliveryView,
    NewWebhook,
    WebhookChange,
    WebhookView,
    WebhookWithSecret,
)
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import api_router
from app.platform.storage.paging import Page

router = api_router("Webhooks")


@router.post("/webhooks", status_code=201)
def create_webhook(clinic: ThisClinic, actor: Admin, new: NewWebhook) -> WebhookWithSecret:
    """Have events sent to an address, signed as Standard Webhooks. They hold ids and no patient data."""
    return subscriptions.create_webhook(clinic, actor, new=new)


@router.get("/webhooks")
def list_webhooks(clinic: ThisClinic, actor: Admin) -> list[WebhookView]:
    """Every webhook, oldest first."""
    return subscriptions.list_webhooks(clinic)


@router.get("/webhooks/{webhook_id}")
def read_webhook(clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> WebhookView:
    """A webhook, with the number of deliveries that are pending or have failed."""
    return subscriptions.read_webhook(clinic, webhook_id=webhook_id)


@router.patch("/webhooks/{webhook_id}")
def change_webhook(clinic: ThisClinic, actor: Admin, webhook_id: UUID, change: WebhookChange) -> WebhookView:
    """Change the address or events, or pause or resume. Pending deliveries go to the new address."""
    return subscriptions.change_webhook(clinic, actor, webhook_id=webhook_id, change=change)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> None:
    """Delete it, with its log and whatever was still to be sent."""
    subscriptions.delete_webhook(clinic, actor, webhook_id=webhook_id)


@router.post("/webhooks/{webhook_id}/secret")
def replace_webhook_secret(clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> WebhookWithSecret:
    """Get a new secret. For 24 hours, deliveries are signed with both it and the one before."""
    return subscriptions.replace_secret(clinic, actor, webhook_id=webhook_id)


@router.post("/webhooks/{webhook_id}/test", status_code=202)
def send_test_event(clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> DeliveryView:
    """Send a `webhook.test` event. Its result appears among the deliveries."""
    return delivery_log.send_test_event(clinic, actor, webhook_id=webhook_id)


@router.get("/webhooks/{webhook_id}/deliveries")
def list_deliveries(
    clinic: ThisClinic, actor: Admin, webhook_id: UUID, where: Annotated[DeliveryFilter, Query()]
) -> Page[DeliveryView]:
    """The log of the last 30 days, newest first."""
    return delivery_log.list_deliveries(clinic, webhook_id=webhook_id, where=where)


@router.post("/webhooks/{webhook_id}/deliveries/{delivery_id}/redeliver", status_code=202)
def redeliver(clinic: ThisClinic, actor: Admin, webhook_id: UUID, delivery_id: UUID) -> DeliveryView:
    """Send it again now, under the same `webhook-id`."""
    return delivery_log.redeliver(clinic, actor, webhook_id=webhook_id, delivery_id=delivery_id)


@router.post("/webhooks/{webhook_id}/redeliver", status_code=202)
def redeliver_undelivered(clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> WebhookView:
    """After an outage: send every pending and failed delivery now, oldest first."""
    return delivery_log.redeliver_undelivered(clinic, actor, webhook_id=webhook_id)
