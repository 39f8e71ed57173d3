import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from joserfc.jwk import ECKey, OctKey
from sqlalchemy import select, update

from app.access.smart.models import AccessToken
from app.platform.storage.tables import now
from app.server import create_app
from tests.app.access.smart.conftest import JWKS, KEYS, System
from tests.scripted import scripted_clinic


@pytest.mark.parametrize("alg", KEYS)
def test_a_signed_assertion_buys_a_token_that_expires(clinic, register, alg):
    system = register()
    client = system.with_token(assertion=system.assertion(alg))
    assert client.get("/api/v1/me").json()["id"] == system.id
    with clinic.db.write() as session:
        assert session.scalar(select(AccessToken.token_hash)) not in client.headers["Authorization"]
        session.execute(update(AccessToken).values(expires_at=now()))
    assert client.get("/api/v1/me").status_code == 401


def test_a_faulty_assertion_is_refused_with_its_cause(register):
    system, other = register(), register()
    kid = {"kid": KEYS["ES384"].kid}
    causes = {
        system.assertion(aud="https://elsewhere.example/oauth/token"): "'aud'",
        system.assertion(sub=other.id): "'sub'",
        system.assertion(exp=int(time.time()) - 60): "expired",
        system.assertion(exp=int(time.time()) + 600): "5 minutes",
        system.assertion(exp=10**400): "5 minutes",
        system.assertion(exp=None): "'exp'",
        system.assertion(jti=None): "'jti'",
        system.assertion(iss="EHR"): "iss",
        system.assertion(iss="0" * 32): "unknown",
        system.assertion(key=ECKey.generate_key("P-384", kid)): "registered key",
        system.assertion("RS384", header=kid): "registered key",
        system.assertion("RS256", KEYS["RS384"]): "RS384",
        system.assertion("HS384", OctKey.generate_key(384, kid)): "RS384",
        system.assertion(header={"jku": "https://keys.example/jwks"}): "jku",
        system.assertion().rpartition(".")[0] + ".": "registered key",
        "": "JWT",
        "e30.W10.é": "JWT",
    }
    for assertion, cause in causes.items():
        response = system.ask(assertion)
        assert (response.status_code, response.json()["error"]) == (400, "invalid_client"), cause
        assert cause in response.json()["error_description"]
    assert system.ask(grant_type="password").json()["error"] == "unsupported_grant_type"
    assert system.ask(client_assertion_type="basic").json()["error"] == "invalid_client"
    assert system.ask(scope="patient/*.read").json()["error"] == "invalid_scope"


def test_an_assertion_is_spent_once_across_replicas(register, settings):
    system = register()
    assertion = system.assertion()
    with scripted_clinic(settings) as second, ThreadPoolExecutor(4) as threads:
        replica = System(system.id, TestClient(create_app(second)))
        answers = list(threads.map(lambda server: server.ask(assertion), [system, replica] * 2))
    assert sorted(answer.status_code for answer in answers) == [200, 400, 400, 400]
    assert sum("jti has been used" in answer.text for answer in answers) == 3


def test_revoking_a_client_ends_its_tokens(api, register):
    system = register()
    client = system.with_token()
    assert api("admin").delete(f"/api/v1/clients/{system.id}").json()["disabled_at"]
    assert client.get("/api/v1/me").status_code == 401
    assert system.ask().json()["error"] == "invalid_client"


def test_replacing_the_keys_ends_tokens_but_remembers_spent_assertions(api, register):
    system = register()
    spent = system.assertion()
    client = system.with_token(assertion=spent)
    api("admin").patch(f"/api/v1/clients/{system.id}", json={"jwks": {"keys": JWKS["keys"][:1]}})
    assert client.get("/api/v1/me").status_code == 401
    assertions = (spent, system.assertion("RS384"), system.assertion("ES384"))
    assert [system.ask(assertion).status_code for assertion in assertions] == [400, 400, 200]


@pytest.mark.settings(public_url="https://skin.example.org")
def test_discovery_names_the_public_address_which_is_the_only_audience(anonymous, register):
    found = anonymous.get("/fhir/.well-known/smart-configuration").json()
    assert found == anonymous.get("/.well-known/smart-configuration").json()
    assert found["token_endpoint"] == "https://skin.example.org/oauth/token"
    system = register()
    assert system.ask().status_code == 400
    assert system.ask(system.assertion(aud=found["token_endpoint"])).status_code == 200


@pytest.mark.parametrize("database_url", [None])
def test_the_example_in_the_manual_runs(request, api, live_server):
    example = re.search(
        r"```python\n(.*?)```", (request.config.rootpath / "docs/access.md").read_text(), re.S
    )[1]
    environment = os.environ | {"LESIONWISE_URL": live_server, "LESIONWISE_KEY": api("admin").actor.token}
    ran = subprocess.run([sys.executable, "-c", example], env=environment, capture_output=True, text=True)
    assert ran.stdout == "searchset\n", ran.stderr
