from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, StringConstraints, model_validator

from app.access.accounts.actor import AccountName
from app.access.accounts.schemas import Email as EmailAddress
from app.platform.outbox.alerts import AlertKind
from app.platform.outbox.models import DeliveryStatus
from app.platform.outbox.retrying import DeliveryAttempt
from app.platform.schemas import Instant, Prose, View
from app.platform.settings import BaseUrl
from ml.schemas.presentation import InputModel

_Ascii = Annotated[str, StringConstraints(pattern=r"^[ -~]+$", max_length=500)]  # all that SMTP's login takes


class Security(StrEnum):
    STARTTLS = "starttls"
    TLS = "tls"
    NONE = "none"


class MailServerView(View):
    host: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\w.:-]+$", max_length=253)]
    port: int = Field(587, ge=1, le=65535)
    security: Security = Field(Security.STARTTLS, description="`none` is for a relay that needs no login.")
    username: _Ascii | None = None
    sender: EmailAddress
    link_base: Annotated[BaseUrl, Field(max_length=500, description="Where users reach Lesionwise.")]
    certificate: Prose = Field("", description="In PEM: an authority to trust besides the system's.")


class MailServer(MailServerView, InputModel):
    password: _Ascii | None = Field(
        None,
        repr=False,
        description="Left out, it stays, unless the host, port, security or user name changes.",
    )

    @model_validator(mode="after")
    def _login_is_encrypted(self) -> Self:
        if self.security is Security.NONE and (self.username or self.password):
            raise ValueError("A password is sent only over TLS.")
        return self


class Channel(StrEnum):
    EMAIL = "email"  # and the bell
    BELL = "bell"
    OFF = "off"


class Preferences(InputModel):
    channels: dict[AlertKind, Channel] = Field(
        {}, description="`email` includes the bell, and is the default."
    )


class NoticeView(View):
    id: UUID
    created_at: datetime
    kind: AlertKind
    text: str
    path: str = Field(description="The page to open.")
    read: bool


class ReadUpTo(InputModel):
    until: Instant = Field(description="The `created_at` of the newest notice that was shown.")


class Purpose(StrEnum):
    NOTICES = "notices"
    INVITATION = "invitation"
    PASSWORD_RESET = "password_reset"


class EmailView(View):
    id: UUID
    created_at: datetime
    user: AccountName
    purpose: Purpose
    status: DeliveryStatus
    next_attempt_at: datetime | None
    attempts: list[DeliveryAttempt]
