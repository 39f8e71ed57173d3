import json

import pytest
from joserfc.jwk import ECKey, OctKey, RSAKey

from tests.app.access.smart.conftest import JWKS, KEYS

PUBLIC_KEY = JWKS["keys"][0]


@pytest.mark.filterwarnings("ignore::joserfc.errors.SecurityWarning")
def test_only_strong_public_keys_and_known_scopes_are_registered(api):
    admin = api("admin")

    def refusal(keys, scope="system/*.read"):
        response = admin.post("/api/v1/clients", json={"name": "EHR", "scope": scope, "jwks": {"keys": keys}})
        assert response.status_code == 422
        return response.json()["detail"]

    assert "private" in refusal([KEYS["RS384"].as_dict(private=True)])
    assert "secret" in refusal([OctKey.generate_key().as_dict(private=True)])
    assert "2048" in refusal([RSAKey.generate_key(1024).as_dict(private=False)])
    assert "P-384" in refusal([ECKey.generate_key("P-256").as_dict(private=False)])
    for broken in ({"x": "AAAA"}, {"x": 5}, {"crv": "P-1"}, {"kty": []}):
        assert "valid" in refusal([PUBLIC_KEY | broken])
    assert "kid" in refusal([PUBLIC_KEY | {"kid": "\0"}])
    assert "own kid" in refusal([PUBLIC_KEY, PUBLIC_KEY])
    assert "at least one" in refusal([])
    assert "looks like" in refusal("none")
    for scope in ("", "user/*.read", "system/*.", "system/*.sr", "system/Observation.rs?category=exam"):
        assert "scope" in refusal([PUBLIC_KEY], scope)
    assert admin.get("/api/v1/clients").json() == []


def test_the_page_explains_a_paste_that_is_not_json(browser_client):
    admin = browser_client("admin")
    form = {"name": "EHR", "scope": "system/*.read"}
    assert "not JSON" in admin.post("/admin/keys/clients", data=form | {"jwks": "-----BEGIN"}).text
    assert admin.post("/admin/keys/clients", data=form | {"jwks": json.dumps(JWKS)}).status_code == 303
    [client] = admin.get("/api/v1/clients").json()
    assert client["jwks"] == JWKS
