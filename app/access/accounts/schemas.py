from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field, StringConstraints

from app.access.accounts.actor import AccountName, Actor, Role
from app.platform.schemas import Label, View
from ml.schemas.presentation import InputModel


def _normalise_email(text: str) -> str:
    name, _, domain = text.rpartition("@")
    if not name or not domain or len(text.split()) > 1:
        raise ValueError("Enter an email address, such as name@example.org.")
    return text.lower()


Email = Annotated[Label, AfterValidator(_normalise_email)]
Password = Annotated[str, StringConstraints(max_length=1000)]
PracticeName = Annotated[
    Label | None,
    Field(
        description="For a referrer. A new name makes a new practice; with none they get one of their own."
    ),
]


class PracticeView(View):
    id: UUID
    name: str


class PracticeChange(InputModel):
    name: Label


class NewUser(InputModel):
    email: Email
    name: Label | None = Field(None, description="Shown to colleagues. The email address if left out.")
    role: Role
    practice: PracticeName = None


class UserView(AccountName):
    email: str
    role: Role
    practice: PracticeView | None
    created_at: datetime
    disabled_at: datetime | None
    has_password: bool
    uses_sso: bool = Field(description="Linked to an identity at the single sign-on provider.")
    link_expires_at: datetime | None = Field(description="Of their unused invitation or password link.")


class UserChange(InputModel):
    """What is left out stays as it is."""

    name: Label | None = None
    email: Email | None = None
    role: Role | None = None
    practice: PracticeName = None


class PasswordChange(InputModel):
    current_password: Password
    password: Password = Field(description="The new one, of at least 12 characters.")


class PasswordLinkView(View):
    user: UserView | None = Field(description="Null for the link that creates the first admin.")


class IssuedLink(View):
    path: str = Field(description="On this server. Works once.")


class NewKey(InputModel):
    name: Label
    role: Role
    practice: PracticeName = None
    read_only: bool = False
    own_cases_only: bool = Field(False, description="The key sees only the cases that it created.")


class KeyLimits(InputModel):
    """What is left out stays as it is."""

    role: Role | None = None
    practice: PracticeName = None
    read_only: bool | None = None
    own_cases_only: bool | None = None


class KeyView(Actor):
    practice: PracticeView | None
    created_at: datetime
    disabled_at: datetime | None


class Maker(AccountName):
    disabled_at: datetime | None


class ListedKey(KeyView):
    made_by: Maker | None = Field(description="Null for the command line.")


class IssuedKey(KeyView):
    token: str = Field(description="Shown this once. Send it as `Authorization: Bearer TOKEN`.")
