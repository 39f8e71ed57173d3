from typing import Self

from pydantic import Field, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.platform.outbound.targets import is_secure


class SsoSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LESIONWISE_OIDC_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    issuer: str = Field("", description="Exactly as the provider spells it. Empty turns sign-on off.")
    client_id: str = ""
    client_secret: str | None = Field(None, repr=False, description="Left out for a public client.")
    name: str = Field("single sign-on", description="Completes the button 'Log in with ...'.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.issuer) != bool(self.client_id):
            raise ValueError("Set both LESIONWISE_OIDC_ISSUER and LESIONWISE_OIDC_CLIENT_ID, or neither.")
        if self.issuer and not is_secure(self.issuer):
            raise ValueError("LESIONWISE_OIDC_ISSUER must begin with https://.")
        return self
