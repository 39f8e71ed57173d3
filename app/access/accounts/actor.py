"""The caller of a service, and their role."""

from enum import StrEnum
from typing import Self
from uuid import UUID

from pydantic import Field, model_validator

from app.platform.schemas import View


class Role(StrEnum):
    """In rising order: each role includes the rights of those before it."""

    REFERRER = "referrer"
    CLINICIAN = "clinician"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class AccountName(View):
    id: UUID
    name: str


class Actor(AccountName):
    """The user or key behind a request."""

    role: Role
    read_only: bool
    own_cases_only: bool
    practice_id: UUID | None = Field(description="A referrer's. They reach only what came from it.")
    blind: bool = Field(description="A reviewer who answers before seeing the model.")

    @model_validator(mode="after")
    def _only_a_referrer_has_a_practice(self) -> Self:
        assert (self.role is Role.REFERRER) == (self.practice_id is not None)
        return self

    @property
    def is_narrowed(self) -> bool:
        """They reach only some of the clinic's records."""
        return self.own_cases_only or self.role is Role.REFERRER

    def unblinded(self) -> "Actor":
        return self.model_copy(update={"blind": False})

    def has_role(self, role: Role | str) -> bool:
        ladder = list(Role)
        return ladder.index(self.role) >= ladder.index(Role(role))
