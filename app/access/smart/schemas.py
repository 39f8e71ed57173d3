from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from app.access.accounts.actor import AccountName, Actor
from app.access.smart.scopes import Scope
from app.access.smart.signatures import public_key_set
from app.platform.outbound.targets import SecureUrl
from app.platform.schemas import Label
from ml.schemas.presentation import InputModel


def _check_scopes(text: str) -> str:
    if not text.split() or not all(map(Scope.parse, text.split())):
        raise ValueError("List scopes such as system/*.read or system/Patient.rs, with spaces between.")
    return " ".join(text.split())


Scopes = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_check_scopes)]
KeySet = Annotated[
    dict[str, Any],
    AfterValidator(public_key_set),
    Field(description="A JSON Web Key Set: public RSA keys of 2048 bits or more, or P-384 keys."),
]


class ClientKeys(InputModel):
    jwks_url: SecureUrl | None = Field(
        None, description="Where it publishes its key set, in place of `jwks`."
    )
    jwks: KeySet | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.jwks is None) == (self.jwks_url is None):
            raise ValueError("Give either the address of the key set or the key set itself.")
        return self


class NewClient(ClientKeys):
    name: Label
    scope: Scopes = Field(description="The most that it may ask for.", examples=["system/*.rs system/*.c"])
    own_cases_only: bool = Field(False, description="The client sees only the cases that it created.")


class ClientView(AccountName):
    """Its `id` is the OAuth `client_id`."""

    scope: str
    own_cases_only: bool
    jwks: dict[str, Any] | None
    jwks_url: str | None
    created_at: datetime
    disabled_at: datetime | None


class TokenHolder(Actor):
    """A SMART client, with the scope of the token that it sent."""

    scope: str


class IssuedToken(BaseModel):
    access_token: str
    token_type: Literal["bearer"] = "bearer"
    expires_in: int = Field(description="Seconds.")
    scope: str = Field(description="What was granted, which may be less than was asked for.")


class TokenRefusal(BaseModel):
    error: Literal["invalid_request", "invalid_client", "unsupported_grant_type", "invalid_scope"]
    error_description: str


class SmartConfiguration(BaseModel):
    token_endpoint: str
    grant_types_supported: list[str]
    token_endpoint_auth_methods_supported: list[str]
    token_endpoint_auth_signing_alg_values_supported: list[str]
    scopes_supported: list[str]
    capabilities: list[str]
    code_challenge_methods_supported: list[str]
