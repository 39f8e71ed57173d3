"""Key sets and signed assertions. joserfc is imported on use, since most clinics never need it."""

import json
import time
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from app.access.smart.key_sets import published_keys
from app.platform.errors import AppError
from app.platform.outbound.sending import SendingFailed

ALGORITHMS = ["RS384", "ES384"]
ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_LONGEST_ASSERTION = timedelta(minutes=5)
CLOCK_SKEW_SECONDS = 30
_MAX_KEYS = 10
_RSA_BITS = range(2048, 8193)
_PUBLIC_MEMBERS = {"RSA": ("n", "e"), "EC": ("crv", "x", "y")}


class InvalidClient(AppError):
    status = 400
    code = "invalid_client"


def public_key_set(jwks: dict[str, Any]) -> dict[str, Any]:
    """The signing keys of a set, cut down to their public numbers and `kid`."""
    keys = jwks.get("keys")
    if not (isinstance(keys, list) and len(keys) <= _MAX_KEYS and all(isinstance(k, dict) for k in keys)):
        raise ValueError(f'A key set looks like {{"keys": [...]}}, with at most {_MAX_KEYS} keys.')
    if any("d" in key or "k" in key for key in keys):
        raise ValueError("This holds a private or secret key. Register the public key only.")
    signing = [_public_key(key) for key in keys if key.get("use", "sig") == "sig"]
    if not signing or len({key["kid"] for key in signing}) < len(signing):
        raise ValueError("The set needs at least one signing key, and each needs its own kid.")
    return {"keys": signing}


class KeySource(NamedTuple):
    """What was registered: a key set, or its address."""

    jwks: dict[str, Any] | None
    jwks_url: str | None


def unverified(assertion: str) -> tuple[dict[str, Any], str]:
    """The header and the issuer, before the signature is verified."""
    from joserfc.errors import JoseError
    from joserfc.jws import extract_compact

    try:
        parts = extract_compact(assertion.encode())
        return {**parts.headers()}, str(json.loads(parts.payload)["iss"])
    except (JoseError, ValueError, LookupError, TypeError, RecursionError):
        raise InvalidClient("Send a signed JWT with an iss.") from None


def claimed_client(assertion: str) -> UUID:
    try:
        return UUID(unverified(assertion)[1])
    except ValueError:
        raise InvalidClient("client_assertion must be a signed JWT whose iss is the client_id.") from None


def verified_jti(
    assertion: str,
    *,
    keys: KeySource,
    audience: str,
    subject: str | None = None,
    longest: timedelta = _LONGEST_ASSERTION,
) -> str:
    from joserfc import jwt
    from joserfc.errors import JoseError
    from joserfc.jwk import KeySet

    header, _ = unverified(assertion)
    if "jku" in header and header["jku"] != keys.jwks_url:
        raise InvalidClient("The jku header must be the registered address of the key set.")
    jwks: Any = _published(keys.jwks_url, header.get("kid")) if keys.jwks_url else keys.jwks
    try:
        token = jwt.decode(assertion, KeySet.import_key_set(jwks), ALGORITHMS)
    except (JoseError, ValueError, TypeError):
        raise InvalidClient("Sign with RS384 or ES384, and a registered key named by kid.") from None
    expected = jwt.JWTClaimsRegistry(
        leeway=CLOCK_SKEW_SECONDS,
        aud={"essential": True, "value": audience},
        exp={"essential": True},
        jti={"essential": True},
    )
    try:
        expected.validate(token.claims)
    except JoseError as error:
        raise InvalidClient(f"{error.description}. The aud must be {audience}.") from None
    if subject and token.claims.get("sub") != subject:
        raise InvalidClient("The 'sub' must be the client_id.")
    if token.claims["exp"] > time.time() + longest.total_seconds() + CLOCK_SKEW_SECONDS:
        raise InvalidClient(f"The token must expire within {longest.seconds // 60} minutes.")
    return ascii(token.claims["jti"])


def _published(url: str, kid: object) -> dict[str, Any]:
    """A published set may also hold keys for other uses, which are passed over."""
    try:
        named = [key for key in published_keys(url, kid=kid) if kid in (None, key.get("kid"))]
    except SendingFailed as failure:
        raise InvalidClient(f"The registered key set could not be fetched. {failure}") from None
    try:
        return public_key_set({"keys": named})
    except ValueError as fault:
        raise InvalidClient(f"The published set has no usable key with this kid. {fault}") from None


def _public_key(given: dict[str, Any]) -> dict[str, Any]:
    from joserfc.errors import JoseError
    from joserfc.jwk import ECKey, RSAKey, import_key

    try:
        members = ("kty", *_PUBLIC_MEMBERS[given["kty"]])
        key = import_key({name: given[name] for name in members})
    except (JoseError, ValueError, LookupError, TypeError):
        raise ValueError("Each key must be a valid RSA or EC JSON Web Key.") from None
    strong_rsa = isinstance(key, RSAKey) and key.public_key.key_size in _RSA_BITS
    if not (strong_rsa or (isinstance(key, ECKey) and key.curve_name == "P-384")):
        raise ValueError("Use RSA keys of 2048 to 8192 bits, or EC keys on the curve P-384.")
    kid = given.get("kid", key.thumbprint())
    if not (isinstance(kid, str) and kid.isprintable() and 0 < len(kid) <= 200):
        raise ValueError("A kid must be text of 1 to 200 characters.")
    return {**key.as_dict(), "kid": kid}
