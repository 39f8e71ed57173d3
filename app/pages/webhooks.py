"""Webhooks, and the log of each."""

from uuid import UUID

from fastapi import Request, Response

from app.features.webhooks import delivery_log, subscriptions
from app.features.webhooks.schemas import DeliveryFilter, NewWebhook, WebhookChange
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import page_router
from app.pages.web.forms import Fields, FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Invalid
from app.platform.outbox.models import DeliveryStatus
from app.platform.storage.tables import now

router = page_router()
_PATH = "/admin/webhooks"


@router.get(_PATH)
def webhooks_page(request: Request, clinic: ThisClinic, actor: Admin) -> Response:
    return render(request, "webhooks/list.html", webhooks=subscriptions.list_webhooks(clinic))


@router.post(_PATH)
def create_webhook(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    _check_events(form)
    webhook = subscriptions.create_webhook(clinic, actor, new=form.parse(NewWebhook))
    return render(request, "webhooks/secret.html", webhook=webhook)


@router.get(_PATH + "/{webhook_id}")
def webhook_page(
    request: Request, clinic: ThisClinic, actor: Admin, webhook_id: UUID, query: QueryFields
) -> Response:
    where = query.parse(DeliveryFilter)
    webhook = subscriptions.read_webhook(clinic, webhook_id=webhook_id)
    page = delivery_log.list_deliveries(clinic, webhook_id=webhook_id, where=where)
    shown = {"webhook": webhook, "page": page, "where": where, "statuses": DeliveryStatus, "now": now()}
    return render(request, "webhooks/webhook.html", **shown)


@router.post(_PATH + "/{webhook_id}")
def change_webhook(
    request: Request, clinic: ThisClinic, actor: Admin, webhook_id: UUID, form: FormFields
) -> Response:
    _check_events(form)
    change = form.parse(WebhookChange, paused=bool(form.text("paused")))
    subscriptions.change_webhook(clinic, actor, webhook_id=webhook_id, change=change)
    return redirect(request, f"{_PATH}/{webhook_id}", flash="Saved.")


@router.post(_PATH + "/{webhook_id}/secret")
def replace_secret(request: Request, clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> Response:
    webhook = subscriptions.replace_secret(clinic, actor, webhook_id=webhook_id)
    return render(request, "webhooks/secret.html", webhook=webhook)


@router.post(_PATH + "/{webhook_id}/delete")
def delete_webhook(request: Request, clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> Response:
    subscriptions.delete_webhook(clinic, actor, webhook_id=webhook_id)
    return redirect(request, _PATH, flash="The webhook is deleted.")


@router.post(_PATH + "/{webhook_id}/test")
def send_test_event(request: Request, clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> Response:
    delivery_log.send_test_event(clinic, actor, webhook_id=webhook_id)
    return redirect(request, f"{_PATH}/{webhook_id}")


@router.post(_PATH + "/{webhook_id}/redeliver")
def redeliver_undelivered(request: Request, clinic: ThisClinic, actor: Admin, webhook_id: UUID) -> Response:
    delivery_log.redeliver_undelivered(clinic, actor, webhook_id=webhook_id)
    return redirect(request, f"{_PATH}/{webhook_id}")


@router.post(_PATH + "/{webhook_id}/deliveries/{delivery_id}/redeliver")
def redeliver(
    request: Request, clinic: ThisClinic, actor: Admin, webhook_id: UUID, delivery_id: UUID
) -> Response:
    delivery_log.redeliver(clinic, actor, webhook_id=webhook_id, delivery_id=delivery_id)
    return redirect(request, f"{_PATH}/{webhook_id}")


def _check_events(form: Fields) -> None:
    """A browser sends nothing for unticked boxes, which would otherwise mean the default."""
    if not form.text("events[]"):
        raise Invalid("Tick at least one event.", field="events")
