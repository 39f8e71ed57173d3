from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field, HttpUrl

from app.platform.outbound.targets import check_url
from app.platform.outbox.models import DeliveryStatus, EventType
from app.platform.outbox.retrying import DeliveryAttempt
from app.platform.schemas import View
from app.platform.storage.paging import Paging
from ml.schemas.presentation import InputModel

Target = Annotated[
    HttpUrl,
    AfterValidator(check_url),
    Field(description="Receives a POST. Not link-local.", examples=["https://ehr.example.org/lesionwise"]),
]
Events = Annotated[
    list[EventType],
    Field(min_length=1, max_length=20),
    AfterValidator(lambda chosen: [event for event in EventType if event in chosen]),
]


class NewWebhook(InputModel):
    url: Target
    events: Events = Field(list(EventType))


class WebhookChange(InputModel):
    """What is left out keeps its value."""

    url: Target | None = None
    events: Events | None = None
    paused: bool | None = Field(None, description="While paused, events are kept and not sent.")


class WebhookView(View):
    id: UUID
    created_at: datetime
    url: str
    events: list[EventType]
    paused: bool
    pending: int = Field(description="Deliveries still to be made.")
    failed: int = Field(description="Deliveries given up on.")


class WebhookWithSecret(WebhookView):
    secret: str = Field(description="Verifies signatures. It is shown only now.")


class Event(View):
    """The body of a delivery."""

    type: str = Field(examples=[EventType.ASSESSED])
    timestamp: datetime = Field(description="When it happened.")
    data: dict[str, UUID] = Field(description="`case_id`, and the new assessment, referral or verdict's id.")


class DeliveryView(View):
    id: UUID = Field(description="The `webhook-id` header.")
    created_at: datetime
    type: str
    data: dict[str, UUID]
    status: DeliveryStatus
    next_attempt_at: datetime | None
    attempts: list[DeliveryAttempt] = Field(description="Oldest first.")


class DeliveryFilter(Paging):
    status: DeliveryStatus | None = None
