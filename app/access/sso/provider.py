"""OpenID Connect's authorization code flow, with PKCE, state and nonce, through Authlib."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from json import JSONDecodeError
from typing import TYPE_CHECKING, Any

from app.access.accounts.credentials import new_token
from app.access.sso.settings import SsoSettings
from app.platform.errors import Forbidden, Unavailable

if TYPE_CHECKING:
    from authlib.integrations.starlette_client import StarletteOAuth2App

_TIMEOUT_SECONDS = 10
# Microsoft Entra ID sends only the second: the address is in a domain that the user's own tenant has proved.
_VERIFYING = ("email_verified", "xms_edov")


@dataclass(frozen=True)
class AuthorizationRequest:
    """The secrets of one sign-on, which the browser keeps in a cookie until it returns from the provider."""

    next: str
    prompt: str = ""  # "login" tells the provider not to rely on its own earlier login
    state: str = field(default_factory=new_token)
    nonce: str = field(default_factory=new_token)
    verifier: str = field(default_factory=new_token)


@dataclass(frozen=True)
class Identity:
    issuer: str
    subject: str
    verified_email: str | None
    auth_time: float  # when the provider last checked the person, in seconds since 1970


class Provider:
    def __init__(self, settings: SsoSettings) -> None:
        self.settings = settings

    @cached_property
    def _client(self) -> "StarletteOAuth2App":
        from authlib.integrations.starlette_client import StarletteIntegration, StarletteOAuth2App

        issuer = self.settings.issuer
        return StarletteOAuth2App(
            StarletteIntegration("sso"),
            client_id=self.settings.client_id,
            client_secret=self.settings.client_secret,
            issuer=issuer,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email",
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
            },
        )

    async def authorization_url(self, attempt: AuthorizationRequest, *, callback: str, max_age: int) -> str:
        with _translating_errors():
            started = await self._client.create_authorization_url(
                callback,
                state=attempt.state,
                nonce=attempt.nonce,
                code_verifier=attempt.verifier,
                prompt=attempt.prompt or None,
                max_age="0" if attempt.prompt else str(max_age),
            )
        return str(started["url"])

    async def identify(self, attempt: AuthorizationRequest, *, callback: str, code: str) -> Identity:
        with _translating_errors():
            token = await self._client.fetch_access_token(callback, code=code, code_verifier=attempt.verifier)
            claims = token["userinfo"] = await self._client.parse_id_token(token, nonce=attempt.nonce)
            if claims is None:
                raise _refusal("no ID token")
            if not (auth_time := claims.get("auth_time")):
                raise _refusal("the ID token has no auth_time")
            if not claims.keys() & _VERIFYING and "userinfo_endpoint" in self._client.server_metadata:
                claims = await self._client.userinfo(token=token)  # some providers keep the ID token minimal
        return Identity(self.settings.issuer, str(claims["sub"]), verified_email(claims), auth_time)


def verified_email(claims: Mapping[str, Any]) -> str | None:
    """Never an address that the provider merely holds: at some, anyone can enter any."""
    verified = next((claims[name] for name in _VERIFYING if name in claims), False)
    email = str(claims.get("email", "")) if verified is True else ""
    # ASCII only: str.lower would turn a look-alike, such as the Kelvin sign, into someone else's letter.
    return email.encode().lower().decode() if email and email.isprintable() else None


def configured_provider() -> Provider | None:
    """Connects to nothing until someone chooses to log in through it."""
    settings = SsoSettings()
    return Provider(settings) if settings.issuer else None


def _refusal(cause: str | None) -> Forbidden:
    message = f"Single sign-on failed ({cause}). Try again, or tell your administrator."
    return Forbidden(message, code="sso_failed")


@contextmanager
def _translating_errors() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from httpx2 import HTTPError

    try:
        yield
    except AuthlibBaseError as error:
        raise _refusal(error.error) from error
    except (HTTPError, JSONDecodeError) as error:
        message = "The sign-on provider did not answer. Try again, or log in with your password."
        raise Unavailable(message, code="sso_unavailable") from error
