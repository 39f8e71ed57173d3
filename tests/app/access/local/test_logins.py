from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.access.accounts.models import Login, User
from app.access.local.logins import actor_for_login, sign_in, sign_out
from app.http.cookies import LOGIN_COOKIE
from app.platform.errors import Invalid
from app.platform.storage.tables import now
from tests.samples import PASSWORD


def backdate(clinic, **ages):
    with clinic.db.write() as session:
        session.execute(update(Login).values({column: now() - age for column, age in ages.items()}))


def test_signing_in_and_out_stores_only_hashes(clinic, make_user):
    user = make_user()
    token = sign_in(clinic, email=f" {user.email.upper()} ", password=PASSWORD)
    assert actor_for_login(clinic, token=token).id == user.id
    with clinic.db.read() as session:
        assert session.scalar(select(User.password_hash)).startswith("$argon2id$")
        assert token not in session.scalar(select(Login.token_hash))
    sign_out(clinic, token=token)
    assert actor_for_login(clinic, token=token) is None


def test_a_wrong_address_and_a_wrong_password_look_alike(clinic, make_user):
    for email, password in ((make_user().email, "wrong"), ("who@example.org", PASSWORD), ("\0", PASSWORD)):
        with pytest.raises(Invalid, match="address or password is wrong"):
            sign_in(clinic, email=email, password=password)


@pytest.mark.parametrize(
    "age", [{"last_seen_at": timedelta(minutes=31)}, {"created_at": timedelta(hours=13)}]
)
def test_a_login_ends_when_idle_or_old(clinic, browser_client, age):
    client = browser_client()
    assert client.get("/api/v1/me").status_code == 200
    backdate(clinic, **age)
    assert client.get("/api/v1/me").status_code == 401


@pytest.mark.parametrize(("headers", "kept_alive"), [({}, True), ({"X-Background": "true"}, False)])
def test_use_keeps_a_login_alive_but_polling_does_not(clinic, browser_client, headers, kept_alive):
    client, started = browser_client(), now()
    backdate(clinic, last_seen_at=timedelta(minutes=20))
    client.get("/api/v1/me", headers=headers)
    with clinic.db.read() as session:
        assert (session.scalar(select(Login.last_seen_at)) >= started) is kept_alive


def test_disabling_a_user_ends_their_logins(api, browser_client, clinic):
    client = browser_client()
    assert api("admin").post(f"/api/v1/users/{client.user.id}/disable").json()["disabled_at"]
    assert client.get("/api/v1/me").status_code == 401
    with pytest.raises(Invalid):
        sign_in(clinic, email=client.user.email, password=PASSWORD)


def test_an_admin_cannot_lock_themselves_out(browser_client):
    admin = browser_client("admin")
    assert admin.post(f"/api/v1/users/{admin.user.id}/disable").json()["code"] == "own_account"


def test_changing_a_password_needs_the_old_one_and_ends_every_other_login(clinic, browser_client):
    client, new = browser_client(), "another long phrase"
    before = [client.cookies[LOGIN_COOKIE], sign_in(clinic, email=client.user.email, password=PASSWORD)]

    def change(current, password):
        return client.post("/api/v1/me/password", json={"current_password": current, "password": password})

    assert change("wrong", new).json()["errors"][0]["field"] == "current_password"
    assert change(PASSWORD, "short").json()["code"] == "weak_password"
    assert actor_for_login(clinic, token=change(PASSWORD, new).cookies[LOGIN_COOKIE])
    assert [actor_for_login(clinic, token=token) for token in before] == [None, None]
    assert sign_in(clinic, email=client.user.email, password=new)


def test_an_unattended_screen_cannot_be_used_to_guess_the_password(browser_client):
    client, guess = browser_client(), {"current_password": "wrong", "password": PASSWORD}
    assert [client.post("/api/v1/me/password", json=guess).status_code for _ in range(6)] == [422] * 5 + [429]


def test_a_reset_during_the_check_refuses_the_old_password(clinic, make_user, monkeypatch):
    def matches_just_before_a_reset(*_):
        with clinic.db.write() as session:
            session.execute(update(User).values(password_hash="reset"))
        return True

    monkeypatch.setattr("app.access.local.throttle.password_matches", matches_just_before_a_reset)
    with pytest.raises(Invalid):
        sign_in(clinic, email=make_user().email, password=PASSWORD)
