import time
from dataclasses import dataclass
from uuid import uuid4

import pytest
from fastapi.testclient import TestClient
from joserfc import jwt
from joserfc.jwk import ECKey, RSAKey

KEYS = {
    "ES384": ECKey.generate_key("P-384", auto_kid=True),
    "RS384": RSAKey.generate_key(2048, auto_kid=True),
}
JWKS = {"keys": [key.as_dict(private=False) for key in KEYS.values()]}


@dataclass
class System:
    """A registered client, as its own developer would write it."""

    id: str
    http: TestClient

    def assertion(self, alg="ES384", key=None, header=(), **changes):
        key = key or KEYS[alg]
        claims = {"iss": self.id, "sub": self.id, "aud": "http://testserver/oauth/token"}
        claims |= {"exp": int(time.time()) + 300, "jti": str(uuid4()), **changes}
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode({"alg": alg, "kid": key.kid, **dict(header)}, claims, key, [alg])

    def ask(self, assertion=None, **fields):
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": self.assertion() if assertion is None else assertion,
        }
        return self.http.post("/oauth/token", data=form | fields)

    def with_token(self, **fields):
        token = self.ask(**fields).json()["access_token"]
        return TestClient(self.http.app, headers={"Authorization": f"Bearer {token}"}, follow_redirects=False)


@pytest.fixture
def register(api, anonymous):
    admin = api("admin")

    def registered(scope="system/*.*", **fields):
        response = admin.post("/api/v1/clients", json={"name": "EHR", "scope": scope, "jwks": JWKS, **fields})
        assert response.status_code == 201, response.text
        return System(response.json()["id"], anonymous)

    return registered
