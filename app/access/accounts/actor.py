"""The caller of a service, and their role."""

from enum import StrEnum
from uuid import UUID

from app.platform.schemas import View


class Role(StrEnum):
    """In rising order: each role includes the rights of those before it."""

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

    def has_role(self, role: Role | str) -> bool:
        ladder = list(Role)
        return ladder.index(self.role) >= ladder.index(Role(role))
