import subprocess
import sys
import time

import httpx2
import pytest
from fastapi.testclient import TestClient
from pydantic import ValidationError

from app.access.sso.settings import SsoSettings
from app.server import create_app
from tests.sso_provider import running_provider


@pytest.fixture
def provider(monkeypatch):
    with running_provider(monkeypatch) as provider:
        yield provider


@pytest.fixture
def app(clinic, provider):
    return create_app(clinic)


def way_back(visitor, subject, next="/", **changes):
    """Where the provider sends a browser once this person has logged in there."""
    url = httpx2.URL(visitor.get("/login/sso", params={"next": next}).headers["Location"])
    visitor.asked = url.params
    return httpx2.post(url.copy_merge_params(changes), data={"person": subject}).headers["Location"]


def signed_on_as(app, subject):
    visitor = TestClient(app, follow_redirects=False)
    assert visitor.get(way_back(visitor, subject)).status_code in (303, 403)
    return visitor.get("/api/v1/me").json().get("id")


def test_an_invited_user_signs_on_with_pkce_and_arrives_where_they_were_going(anonymous, provider, make_user):
    assert "Log in with Hospital ID" in anonymous.get("/login").text
    assert provider.paths == []
    user = make_user("reviewer")
    provider.add_person("ann", user.email.upper())
    assert anonymous.get(way_back(anonymous, "ann", "/queue?a=1&b=2")).headers["Location"] == "/queue?a=1&b=2"
    assert anonymous.get("/api/v1/me").json()["id"] == str(user.id)
    assert anonymous.asked["code_challenge_method"] == "S256"
    assert "prompt" not in anonymous.asked
    assert anonymous.get(way_back(anonymous, "ann", "//example.org")).headers["Location"] == "/"
    assert anonymous.asked["prompt"] == "login"


def test_strangers_unverified_addresses_and_disabled_users_stay_out(app, api, provider, make_user):
    leaver = make_user()
    provider.add_person("leaver", leaver.email)
    assert signed_on_as(app, "leaver") == str(leaver.id)
    api("admin").post(f"/api/v1/users/{leaver.id}/disable")
    provider.add_person("stranger", "stranger@example.org")
    provider.add_person("unverified", make_user().email, verified=False)
    api("admin").post("/api/v1/users", json={"email": "kim@example.org", "role": "admin"})
    provider.add_person("alike", "\N{KELVIN SIGN}im@example.org")
    assert {signed_on_as(app, who) for who in ("leaver", "stranger", "unverified", "alike")} == {None}


def test_a_user_is_bound_to_their_subject_until_an_admin_unlinks_them(app, api, provider, make_user):
    user = make_user()
    provider.add_person("ann", user.email)
    assert signed_on_as(app, "ann") == str(user.id)
    provider.add_person("ann", make_user("admin").email)
    provider.add_person("successor", user.email)
    assert (signed_on_as(app, "ann"), signed_on_as(app, "successor")) == (str(user.id), None)
    assert api("admin").post(f"/api/v1/users/{user.id}/unlink-sso").json()["uses_sso"] is False
    assert signed_on_as(app, "successor") == str(user.id)


def test_the_way_back_needs_this_browsers_state_nonce_and_verifier(app, anonymous, provider, make_user):
    provider.add_person("ann", make_user().email)
    assert "began elsewhere" in TestClient(app).get(way_back(anonymous, "ann")).text
    assert "began elsewhere" in anonymous.get(way_back(anonymous, "ann", state="other")).text
    assert "invalid_claim" in anonymous.get(way_back(anonymous, "ann", nonce="other")).text
    assert "invalid_grant" in anonymous.get(way_back(anonymous, "ann").replace("code=", "code=x")).text
    assert "invalid_request" in anonymous.get(way_back(anonymous, "ann", code_challenge="other")).text
    assert "cancelled" in anonymous.get("/login/sso/callback?error=access_denied").text
    assert anonymous.get("/api/v1/me").status_code == 401


def test_a_check_that_is_old_or_spent_opens_no_login_in_any_browser(app, anonymous, provider, make_user):
    user = make_user()
    provider.add_person("ann", user.email, auth_time=int(time.time()) - 86_400)
    again = httpx2.URL(anonymous.get(way_back(anonymous, "ann")).headers["Location"])
    assert (anonymous.asked["max_age"], again.params["max_age"], again.params["prompt"]) == (
        "1800",
        "0",
        "login",
    )
    ignoring_it = httpx2.post(again, data={"person": "ann"}).headers["Location"]
    assert "did not ask you to log in again" in anonymous.get(ignoring_it).text
    provider.add_person("ann", user.email, auth_time=int(time.time()) - 60)
    assert [signed_on_as(app, "ann") for _ in range(2)] == [str(user.id), None]
    provider.add_person("ann", user.email, auth_time=None)
    assert "auth_time" in anonymous.get(way_back(anonymous, "ann")).text


def test_entra_id_is_believed_only_for_an_address_in_a_domain_that_it_has_verified(app, provider, make_user):
    user = make_user()
    provider.add_person("silent", user.email, verified=None)
    provider.add_person("guest", user.email, verified=None, xms_edov=False)
    provider.add_person("member", user.email, verified=None, xms_edov=True)
    assert [signed_on_as(app, who) for who in ("silent", "guest", "member")] == [None, None, str(user.id)]


def test_a_provider_that_is_down_is_named_as_the_cause(anonymous, provider):
    provider.stop()
    response = anonymous.get("/login/sso")
    assert (response.status_code, "provider did not answer" in response.text) == (503, True)


def test_without_a_provider_nothing_is_offered(clinic):
    visitor = TestClient(create_app(clinic))
    assert "/login/sso" not in visitor.get("/login").text
    assert visitor.get("/login/sso").status_code == 404


@pytest.mark.parametrize(
    "values", [{"issuer": "http://id.example.org", "client_id": "a"}, {"client_id": "a"}]
)
def test_unsafe_or_incomplete_settings_are_refused(values):
    with pytest.raises(ValidationError, match="LESIONWISE_OIDC_ISSUER"):
        SsoSettings(**values)


def test_starting_imports_no_jose_or_oauth_library():
    check = "import sys, app.server; print({'joserfc', 'authlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
