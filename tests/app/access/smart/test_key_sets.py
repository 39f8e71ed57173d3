import json

import pytest
from joserfc.jwk import ECKey

from tests.app.access.smart.conftest import JWKS


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def publish(receiver):
    def published(control):
        host = receiver(200, **{"Cache-Control": control})
        for_encryption = ECKey.generate_key("P-256", {"use": "enc"}, auto_kid=True).as_dict(private=False)
        host.body = json.dumps({"keys": [*JWKS["keys"], for_encryption]}).encode()
        return host

    return published


def test_a_client_changes_its_published_keys_without_an_admin(register, publish):
    host = publish("max-age=600")
    system = register(jwks=None, jwks_url=host.url)
    assert host.requests == []
    assert (
        system.ask().is_success and system.ask(system.assertion("RS384", header={"jku": host.url})).is_success
    )
    assert len(host.requests) == 1
    successor = ECKey.generate_key("P-384", auto_kid=True)
    host.body = json.dumps({"keys": [successor.as_dict(private=False)]}).encode()
    assert system.ask(system.assertion(key=successor)).is_success
    assert [system.ask().status_code for _ in range(3)] == [400] * 3
    assert len(host.requests) == 2


def test_a_set_that_may_not_be_kept_is_fetched_each_time_and_no_other_address_is(register, publish):
    host, elsewhere = publish("no-store"), publish("no-store")
    system = register(jwks=None, jwks_url=host.url)
    assert system.ask().is_success
    assert "jku" in system.ask(system.assertion(header={"jku": elsewhere.url})).json()["error_description"]
    host.status = 503
    assert "could not be fetched. Answered 503" in system.ask().json()["error_description"]
    assert elsewhere.requests == []


def test_one_source_of_keys_is_registered_and_an_address_needs_tls(api):
    for keys in (
        {},
        {"jwks": JWKS, "jwks_url": "https://ehr.test/keys"},
        {"jwks_url": "http://ehr.test/keys"},
    ):
        new = {"name": "EHR", "scope": "system/*.rs", **keys}
        assert api("admin").post("/api/v1/clients", json=new).status_code == 422
