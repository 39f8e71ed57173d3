from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from app.access.accounts.actor import AccountName
from app.platform.schemas import Instant, Label, View
from app.platform.storage.paging import Paging

_MACHINES = {"key": "API key", "client": "SMART client"}


class AuditFilter(Paging):
    actor_id: UUID | None = Field(None, description="The user or key that acted.")
    action: Label | None = Field(None, description="Such as `case.viewed`.")
    case_id: UUID | None = None
    patient_id: UUID | None = Field(None, description="Events about the patient, their lesions and cases.")
    since: Instant | None = Field(None, description="From this time.")
    until: Instant | None = Field(None, description="Before this time.")

    @model_validator(mode="after")
    def _period_in_order(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("The period ends before it begins.")
        return self


class AuditSearch(AuditFilter):
    """Holds patient data, so it travels in a request's body."""

    patient_identifier: Label | None = None


class Action(View):
    action: str = Field(description="Stable, for programs.")
    description: str = Field(description="For people.")


class AuditedAccount(AccountName):
    kind: str = Field(description="`user`, `key` or `client`. A key can be given any name.")

    @property
    def label(self) -> str:
        return self.name if self.kind == "user" else f"{self.name} ({_MACHINES[self.kind]})"


class Subject(View):
    id: UUID
    kind: Literal["case", "patient", "account", "other"] = Field(
        description="`other` is anything else, and whatever has been erased or removed."
    )
    name: str | None = Field(description="Of a user or key. Patients are never named here.")
    account: AuditedAccount | None = None


class EventView(Action):
    id: UUID
    created_at: datetime
    actor: AuditedAccount | None = Field(description="Null for the command line, the server or a stranger.")
    subject: Subject | None
    details: dict[str, str]


class Facets(View):
    """What the trail can be searched by."""

    actors: list[AuditedAccount]
    actions: list[Action]
