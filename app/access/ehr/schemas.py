from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import Annotated, Self
from urllib.parse import urlsplit
from uuid import UUID
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, HttpUrl, StringConstraints, model_validator

from app.access.accounts.actor import AccountName
from app.access.smart.schemas import KeySet
from app.platform.outbound.targets import SecureUrl
from app.platform.schemas import Label, View
from ml.schemas.presentation import InputModel

_ZONES = cache(available_timezones)
LAUNCH_SCOPE = "launch openid fhirUser patient/Patient.read"


def _base(url: str) -> str:
    if "?" in url or "#" in url:
        raise ValueError("A FHIR base has no query.")
    return url.rstrip("/")


def _origin(url: str) -> str:
    """It goes into a header, where a wildcard or a semicolon would mean something."""
    parts = urlsplit(str(HttpUrl(url)))
    if (
        parts.path != "/"
        or parts.query
        or not parts.netloc.replace(".", "").replace("-", "").replace(":", "").isalnum()
    ):
        raise ValueError("Give only the scheme, host and port, such as https://ehr.example.org.")
    return f"{parts.scheme}://{parts.netloc}"


def _zone(name: str) -> str:
    if name != "UTC" and name not in _ZONES():
        raise ValueError("There is no such time zone. Use a name like Europe/Madrid.")
    return name


def relative_user(named: str) -> str:
    """`Practitioner/7`, whether or not it came with the EHR's address."""
    return "/".join(named.split("/")[-2:]) if "://" in named else named


def is_staff(user: str) -> bool:
    """A patient portal launches apps too."""
    return not relative_user(user).startswith(("Patient/", "RelatedPerson/"))


Scope = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]{1,2000}$")]


class Authentication(StrEnum):
    """How Lesionwise proves itself at the EHR's token endpoint."""

    PUBLIC = "public"
    SECRET = "secret"
    KEY = "key"


class EhrSettings(InputModel):
    fhir_url: Annotated[SecureUrl, AfterValidator(_base)] = Field(
        description="Its FHIR base, which a launch gives as `iss`.", examples=["https://ehr.example.org/fhir"]
    )
    client_id: Label = Field(description="What the EHR calls Lesionwise.")
    authentication: Authentication = Field(
        Authentication.PUBLIC,
        description="At a launch. With `key`, give the EHR `/.well-known/ehrs/{id}/jwks.json`.",
    )
    scope: Scope = Field(LAUNCH_SCOPE, description="Asked for at a launch.")
    frame_origins: list[Annotated[SecureUrl, AfterValidator(_origin)]] = Field(
        [], max_length=10, description="The pages that may show Lesionwise in a frame."
    )
    cds_issuer: Label | None = Field(None, description="The `iss` of its CDS Hooks calls, if not `fhir_url`.")
    cds_jwks_url: SecureUrl | None = Field(None, description="The keys that sign those calls.")
    cds_jwks: KeySet | None = None
    writes_back: bool = Field(
        False, description="Send it the letter of each visit that is signed from now on."
    )
    backend_client_id: Label | None = Field(None, description="For writing back, if not `client_id`.")
    backend_scope: Scope | None = Field(
        None, description="By default, what its CapabilityStatement calls for."
    )
    time_zone: Annotated[str, AfterValidator(_zone)] = Field(
        "UTC", description="Of the times in those letters."
    )

    @model_validator(mode="after")
    def _one_source_of_keys(self) -> Self:
        if self.cds_jwks and self.cds_jwks_url:
            raise ValueError("Give either the address of the key set or the key set itself.")
        return self


class NewEhr(EhrSettings):
    name: Label
    client_secret: Annotated[str, StringConstraints(pattern=r"^[ -~]{1,500}$")] | None = Field(
        None, repr=False, description="For `secret`. It is never shown, and stays if a change leaves it out."
    )


class NewLink(InputModel):
    ehr_user: Annotated[Label, AfterValidator(relative_user)] = Field(
        description="The ID token's `fhirUser`, or its `sub` if it has none.", examples=["Practitioner/7"]
    )
    user_id: UUID


class LinkView(View):
    id: UUID
    created_at: datetime
    ehr_user: str
    user: AccountName


class EhrView(AccountName):
    created_at: datetime
    disabled_at: datetime | None
    settings: EhrSettings
    links: list[LinkView] = Field(description="Who at the EHR is which user here.")
