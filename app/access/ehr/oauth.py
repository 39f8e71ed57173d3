"""Lesionwise as a client of an EHR: discovery, tokens and requests. Each raises SendingFailed."""

import json
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote_plus, urlencode

from pydantic import BaseModel, Field, ValidationError

from app.access.accounts.credentials import new_token
from app.access.ehr.models import Ehr
from app.access.ehr.schemas import Authentication
from app.access.smart.signatures import ASSERTION_TYPE
from app.platform.outbound.sending import Answer, SendingFailed, send
from app.platform.outbound.targets import SecureUrl

Model = TypeVar("Model", bound=BaseModel)
FHIR_ID = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,199}$"  # some EHRs' ids are longer than FHIR allows
_FHIR_JSON = "application/fhir+json"
_MAX_BYTES = 1 << 20
_MAX_RESOURCE_BYTES = 64 << 20  # an answer may repeat a letter that was sent


class SmartConfiguration(BaseModel):
    authorization_endpoint: SecureUrl | None = None
    token_endpoint: SecureUrl
    issuer: str | None = None
    jwks_uri: SecureUrl | None = None
    token_endpoint_auth_signing_alg_values_supported: list[str] = []


class Token(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    id_token: str | None = Field(None, repr=False)
    patient: str | None = Field(None, pattern=FHIR_ID)
    encounter: str | None = Field(None, pattern=FHIR_ID)
    appContext: str | None = None


@contextmanager
def step(doing: str) -> Iterator[None]:
    """Says which of several requests failed."""
    try:
        yield
    except SendingFailed as failure:
        raise SendingFailed(f"{doing}: {failure}", failure.status) from None


def parsed(model: type[Model], answer: Answer) -> Model:
    try:
        return model.model_validate(answer.json())
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise SendingFailed(f"The answer has no usable {place}.", answer.status) from None


def fetch(model: type[Model], url: str) -> Model:
    return parsed(model, send("GET", url, {"Accept": "application/json"}, limit=_MAX_BYTES))


def discover(ehr: Ehr) -> SmartConfiguration:
    with step("Reading its SMART configuration"):
        return fetch(SmartConfiguration, f"{ehr.settings.fhir_url}/.well-known/smart-configuration")


def request_token(
    ehr: Ehr, smart: SmartConfiguration, grant: dict[str, str], *, client_id: str, by: Authentication
) -> Token:
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    match by:
        case Authentication.PUBLIC:
            grant = grant | {"client_id": client_id}
        case Authentication.SECRET:
            pair = f"{quote_plus(client_id)}:{quote_plus(ehr.client_secret or '')}"
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        case Authentication.KEY:
            offered = smart.token_endpoint_auth_signing_alg_values_supported
            claims = {"iss": client_id, "sub": client_id, "aud": smart.token_endpoint, "jti": new_token()}
            assertion = signed(
                ehr,
                claims,
                seconds=240,
                alg="ES384" if "ES384" in offered and "RS384" not in offered else "RS384",
            )
            grant = grant | {"client_assertion_type": ASSERTION_TYPE, "client_assertion": assertion}
    with step("Asking for a token"):
        return parsed(
            Token, send("POST", smart.token_endpoint, headers, urlencode(grant).encode(), limit=_MAX_BYTES)
        )


def signed(ehr: Ehr, claims: dict[str, Any], *, seconds: int, alg: str) -> str:
    from joserfc import jwt
    from joserfc.jwk import import_key

    key, moment = import_key(ehr.private_keys[alg]), int(time.time())
    return jwt.encode(
        {"alg": alg, "kid": key.kid}, {**claims, "iat": moment, "exp": moment + seconds}, key, [alg]
    )


@dataclass(frozen=True)
class FhirServer:
    """Every request goes to the registered base, whatever address an answer or a caller names."""

    base: str
    access_token: str = field(default="", repr=False)

    def request(
        self, method: str, path: str, resource: object = None, headers: Mapping[str, str] | None = None
    ) -> Answer:
        sent = {"Accept": _FHIR_JSON, **(headers or {})}
        body = b"" if resource is None else json.dumps(resource).encode()
        sent |= {"Authorization": f"Bearer {self.access_token}"} if self.access_token else {}
        sent |= {"Content-Type": _FHIR_JSON} if body else {}
        return send(method, f"{self.base}/{path}", sent, body, limit=_MAX_RESOURCE_BYTES)
