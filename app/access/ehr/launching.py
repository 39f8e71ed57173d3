"""SMART App Launch from an EHR: the authorization code flow, with PKCE, state, and an ID token's nonce."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from app.access.accounts.credentials import new_token
from app.access.ehr.models import Ehr
from app.access.ehr.oauth import SmartConfiguration, Token, discover, fetch, request_token, step
from app.access.ehr.registry import connected_ehrs
from app.access.ehr.schemas import is_staff, relative_user
from app.access.smart.key_sets import published_keys
from app.access.smart.signatures import InvalidClient, unverified
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden
from app.platform.outbound.sending import SendingFailed
from app.platform.outbound.targets import SecureUrl, is_secure

_ID_TOKEN_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384"]
_CLOCK_SKEW_SECONDS = 120


@dataclass(frozen=True)
class LaunchRequest:
    """The secrets of one launch, which the browser keeps in a cookie until it returns from the EHR."""

    iss: str
    state: str = field(default_factory=new_token)
    nonce: str = field(default_factory=new_token)
    verifier: str = field(default_factory=new_token)


class _OpenIdConfiguration(BaseModel):
    jwks_uri: SecureUrl


def launching_ehr(clinic: Clinic, iss: str) -> Ehr:
    """An address that is not registered is never contacted."""
    with clinic.db.read() as session:
        for ehr in connected_ehrs(session):
            if ehr.settings.fhir_url == iss.rstrip("/"):
                return ehr
    raise Forbidden("This EHR is not registered here. Ask your admin to add it.", code="unknown_ehr")


def authorization_url(ehr: Ehr, attempt: LaunchRequest, *, launch: str, callback: str) -> str:
    from authlib.common.urls import add_params_to_uri
    from authlib.oauth2.rfc7636 import create_s256_code_challenge

    if (endpoint := discover(ehr).authorization_endpoint) is None:
        raise SendingFailed("Its SMART configuration has no authorization_endpoint.")
    query = {
        "response_type": "code",
        "client_id": ehr.settings.client_id,
        "redirect_uri": callback,
        "launch": launch,
        "scope": ehr.settings.scope,
        "aud": attempt.iss,
        "state": attempt.state,
        "nonce": attempt.nonce,
        "code_challenge": create_s256_code_challenge(attempt.verifier),
        "code_challenge_method": "S256",
    }
    return add_params_to_uri(endpoint, query)


def redeem(ehr: Ehr, attempt: LaunchRequest, *, code: str, callback: str) -> tuple[Token, dict[str, Any]]:
    """The token, and the verified claims of its ID token."""
    smart, settings = discover(ehr), ehr.settings
    grant = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": callback,
        "code_verifier": attempt.verifier,
    }
    token = request_token(ehr, smart, grant, client_id=settings.client_id, by=settings.authentication)
    with step("Checking who you are"):
        return token, _verified_claims(token.id_token or "", smart, settings.client_id, attempt.nonce)


def user_named_in(claims: dict[str, Any]) -> str:
    user = str(claims.get("fhirUser") or claims["sub"])
    if not (is_staff(user) and user.isprintable() and len(relative_user(user)) <= 200):
        raise Forbidden("Lesionwise opens only for the EHR's staff.", code="not_staff")
    return relative_user(user)


def _verified_claims(id_token: str, smart: SmartConfiguration, client_id: str, nonce: str) -> dict[str, Any]:
    from joserfc import jwt
    from joserfc.errors import JoseError
    from joserfc.jwk import KeySet
    from joserfc.jws import JWSRegistry

    try:
        header, issuer = unverified(id_token)
    except InvalidClient:
        raise SendingFailed(
            "The EHR sent no ID token. It must grant the scopes openid and fhirUser."
        ) from None
    # SMART 1 names no issuer. The token came straight from the EHR's token endpoint, so its own is believed.
    issuer = smart.issuer or issuer
    if not (smart.jwks_uri or is_secure(issuer)):
        raise SendingFailed("The ID token's issuer must begin with https://.")
    configuration = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    keys: Any = published_keys(
        smart.jwks_uri or fetch(_OpenIdConfiguration, configuration).jwks_uri, kid=header.get("kid")
    )
    expected = jwt.JWTClaimsRegistry(
        leeway=_CLOCK_SKEW_SECONDS,
        iss={"essential": True, "value": issuer},
        aud={"essential": True, "value": client_id},
        nonce={"essential": True, "value": nonce},
        sub={"essential": True},
        exp={"essential": True},
    )
    try:
        registry = JWSRegistry(algorithms=_ID_TOKEN_ALGORITHMS, strict_check_header=False)
        claims = jwt.decode(id_token, KeySet.import_key_set({"keys": keys}), registry=registry).claims
        expected.validate(claims)
    except (JoseError, ValueError, TypeError, LookupError) as error:
        raise SendingFailed(f"The ID token is not valid ({getattr(error, 'error', 'malformed')}).") from None
    return claims
